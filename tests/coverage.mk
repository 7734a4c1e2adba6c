# How much of the engine the fast tests reach. `gcov -t build/coverage/policy/FOLDER/FILE.o` then
# marks each line that never ran with #####.

LEAST_COVERAGE := 90
COVERED := $(BUILD)/coverage

.PHONY: coverage

coverage:
	@$(RM) $(wildcard $(COVERED)/*/*.gcda $(COVERED)/*/*/*.gcda)
	@$(MAKE) $(SIDE_BY_SIDE) BUILD=$(COVERED) CFLAGS='-O0 --coverage' test-fast
	@tests/coverage $(LEAST_COVERAGE) $(patsubst %.c,$(COVERED)/%.o,$(wildcard policy/*/*.c cli/lint/*.c))
