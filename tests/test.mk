# Tests, lint and the demo. docs/testing.md describes each target.

export BUILD SLURM_PREFIX
export PYTHONPYCACHEPREFIX := $(abspath $(BUILD))/pycache
ifneq ($(SLURM_PREFIX),)
export PATH := $(SLURM_PREFIX)/bin:$(SLURM_PREFIX)/sbin:$(PATH)
endif

BATS ?= bats --print-output-on-failure
PYTHON ?= python3
CMOCKA_LIBS = $(shell $(PKG_CONFIG) --libs cmocka 2>/dev/null || echo -lcmocka)

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects,$(wildcard tests/unit/support*.c cli/lint/*.c) cli/common/setting_text.c)
CASE_FILES := $(wildcard examples/*.cases tests/cases/*.cases)
# The longest start first, so that none is left to run alone at the end.
LONG_TESTS := $(patsubst %,tests/cluster/%.bats,oracle examples reload update drift)
CLUSTER_TESTS ?= $(LONG_TESTS) $(filter-out $(LONG_TESTS),$(wildcard tests/cluster/*.bats))
# Each file has a cluster of its own, and mostly waits for Slurm's once-a-second scheduler.
CLUSTER_JOBS ?= 8
SIDE_BY_SIDE = --no-print-directory --keep-going --output-sync=target \
               $(if $(filter -j%,$(MAKEFLAGS)),,--jobs=$(CLUSTER_JOBS))

.PHONY: dependencies test test-fast test-unit test-cases test-cli test-cluster test-releases \
        lint lint-format lint-tidy lint-shell lint-python lint-warnings demo demo-shell

# These goals install what they lack. That happens while make reads this file, because even the
# first compilation needs it, and -j would not wait.
NEEDS := $(if $(filter test test-releases coverage dependencies,$(MAKECMDGOALS)),test) \
         $(if $(filter demo demo-shell,$(MAKECMDGOALS)),demo) \
         $(if $(filter oracle oracle-%,$(MAKECMDGOALS)),oracle) \
         $(if $(filter test-packages,$(MAKECMDGOALS)),packages) \
         $(if $(filter lint,$(MAKECMDGOALS)),lint)
ifneq ($(strip $(NEEDS)),)
ifneq ($(shell SLURM_PREFIX='$(SLURM_PREFIX)' tests/dependencies $(NEEDS) >&2 && echo ready),ready)
$(error something that this target needs is missing)
endif
endif

dependencies:
	@echo "Everything that the tests need is installed."

test:
	@$(MAKE) $(SIDE_BY_SIDE) test-cluster test-fast

# What needs no cluster.
test-fast: test-unit test-cases test-cli

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(ENGINE)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(ENGINE) $(ALL_LDLIBS) $(CMOCKA_LIBS)

test-unit: $(UNIT_TESTS)
	@status=0; for test in $(abspath $(UNIT_TESTS)); do $$test || status=1; done; exit $$status

KNOWN_RELEASES = $(shell sed -n 's/.*define GP_RELEASES "\(.*\)"/\1/p' policy/slurm/quirks.h)

test-cases: $(COMMAND)
	@status=0; for release in $(or $(KNOWN_RELEASES),$(error no releases in quirks.h)); do \
	    echo "# as Slurm $$release"; \
	    for cases in $(CASE_FILES); do \
	        $(abspath $(COMMAND)) test --release $$release --policy $${cases%.cases}.json $$cases || status=1; \
	    done; \
	done; exit $$status

test-cli: all
	$(BATS) tests/cli

test-cluster: all
	@$(MAKE) $(SIDE_BY_SIDE) $(CLUSTER_TESTS:=.run)

%.bats.run: %.bats FORCE
	@echo "# $<"; $(BATS) $<

RELEASES ?= 22.05 24.11 testing
INSTALLED_RELEASE := $(if $(filter test-releases,$(MAKECMDGOALS)), \
    $(shell $(if $(SLURM_PREFIX),$(SLURM_PREFIX)/sbin,/usr/sbin)/slurmd -V | grep -Eo '[0-9]+\.[0-9]+'))

test-releases: $(if $(filter $(INSTALLED_RELEASE),$(RELEASES)),test)
	@status=0; for release in $(filter-out $(INSTALLED_RELEASE),$(RELEASES)); do \
	    tests/in-release $$release sh -c 'echo "== $$(slurmd -V)" && make -s test' || status=1; \
	done; exit $$status

C_FILES = $(shell find policy plugin cli tests -name '*.[ch]')
SHELL_FILES = $(shell find tests -name '*.bats' -o -name '*.bash') \
              $(shell grep -rlE --exclude='*.seeds' '^.!/(usr/)?bin/(env )?(ba)?sh' .ci packaging tests)

lint: lint-format lint-shell lint-python lint-warnings lint-tidy

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck --external-sources --source-path=SCRIPTDIR $(sort $(SHELL_FILES))

lint-python:
	mypy --strict --cache-dir=$(BUILD)/mypy $(wildcard tests/*.py) $(dir $(wildcard tests/*/__init__.py))

lint-warnings:
	$(MAKE) BUILD=$(BUILD)/werror CFLAGS='-O2 -Werror' all \
	    $(patsubst %.c,$(BUILD)/werror/%.o,$(filter tests/%.c,$(C_FILES)))

lint-tidy:
	printf '%s\n' $(filter %.c,$(C_FILES)) | \
	    xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- -std=c11 $(ALL_CPPFLAGS)

demo demo-shell: export POLICY := $(POLICY)
demo demo-shell: all
	@$(PYTHON) -u tests/demo.py $(if $(filter demo-shell,$@),--shell) $${POLICY:+--policy="$$POLICY"}
