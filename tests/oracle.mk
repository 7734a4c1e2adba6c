# Random requests against real clusters. docs/testing.md describes each target.

ORACLE_REQUESTS ?= 200
OWNER_REQUESTS ?= 100
SHARE_REQUESTS ?= 3000
SEED ?= 1

.PHONY: oracle oracle-shares oracle-owners oracle-mutants

oracle: all
	$(PYTHON) tests/oracle --requests $(ORACLE_REQUESTS) --seed $(SEED)

oracle-shares: all
	$(PYTHON) tests/oracle --shares --requests $(SHARE_REQUESTS) --seed $(SEED)

oracle-owners: all
	$(PYTHON) tests/oracle --owners --requests $(OWNER_REQUESTS) --seed $(SEED)

oracle-mutants:
	tests/oracle/mutants
