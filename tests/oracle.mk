# Random requests against real clusters. docs/testing.md describes each target.

ORACLE_REQUESTS ?= 200
SHARE_REQUESTS ?= 20000
SEED ?= 1

.PHONY: oracle oracle-shares oracle-mutants

oracle: all
	$(PYTHON) tests/oracle --requests $(ORACLE_REQUESTS) --seed $(SEED)

oracle-shares: all
	$(PYTHON) tests/oracle --shares --requests $(SHARE_REQUESTS) --seed $(SEED)

oracle-mutants:
	tests/oracle/mutants
