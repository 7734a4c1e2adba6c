# libFuzzer, under the address and undefined-behaviour sanitizers. See docs/safety.md.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZERS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%)
FUZZ_BUILD := $(BUILD)/fuzz
# Unlike gcc's, clang's check of pointers objects to NULL + 0, the end of every empty list.
FUZZ_CFLAGS = $(ASAN_CFLAGS) -fno-sanitize=pointer-overflow -fsanitize=fuzzer-no-link

.PHONY: fuzz fuzz-quick fuzzers

fuzz: FUZZ_FLAGS = -max_total_time=$(FUZZ_SECONDS)
fuzz-quick: FUZZ_FLAGS = -seed=1 -runs=20000
fuzz fuzz-quick:
	@tests/dependencies fuzz
	@$(MAKE) --no-print-directory -s BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' fuzzers
	@for target in $(FUZZ_TARGETS); do \
	    $(FIXED_ADDRESSES) tests/fuzz/run $(FUZZ_BUILD) $$target $@ $(FUZZ_FLAGS) || exit; \
	done

fuzzers: $(FUZZERS)

# Archives, so that each fuzzer takes only what it calls.
$(BUILD)/tests/fuzz/support.a: \
    $(call objects,tests/unit/sample.c plugin/users/name_service.c $(filter-out %/main.c,$(COMMAND_SOURCES)))
	$(RM) $@
	$(AR) qcs $@ $^

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/support.a $(ENGINE)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(ALL_LDLIBS)
