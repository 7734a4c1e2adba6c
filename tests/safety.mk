# The sanitizers and the soak, and what the tests of plugin/ link. See docs/safety.md.

wrap = $(foreach name,$(1),-Wl,--wrap=$(name))
WRAP_HEAP := $(call wrap,malloc calloc free)
IDENTITY_OBJECTS := $(call objects,plugin/users/identity.c plugin/users/name_service.c plugin/common/worker.c)
CACHE_OBJECTS := $(call objects,$(wildcard plugin/state/*.c) plugin/common/worker.c)
UNIT := $(BUILD)/tests/unit

$(UNIT)/test_identity: $(IDENTITY_OBJECTS)
$(UNIT)/test_identity: private ALL_LDLIBS += -ldl \
    $(call wrap,getpwuid_r getgrgid_r getgrouplist worker_now_ms worker_wait)

$(UNIT)/test_policy_cache: $(CACHE_OBJECTS) $(UNIT)/watched.o
$(UNIT)/test_policy_cache: private ALL_LDLIBS += -ldl

$(UNIT)/test_adopt $(UNIT)/test_limits: $(UNIT)/sample.o

$(UNIT)/test_memory: $(CACHE_OBJECTS) $(addprefix $(UNIT)/,exact_arena.o heap.o sample.o watched.o)
$(UNIT)/test_memory: private ALL_LDLIBS += -ldl $(WRAP_HEAP)

$(UNIT)/test_soak: $(CACHE_OBJECTS) $(IDENTITY_OBJECTS) $(addprefix $(UNIT)/,heap.o sample.o watched.o)
$(UNIT)/test_soak: private ALL_LDLIBS += -ldl $(WRAP_HEAP)

# The plugin for tests/cluster/memory.bats.
STARVED := $(BUILD)/tests/starved

$(STARVED)/job_submit_gpu_policy.so: $(STARVED)/hooks.o $(UNIT)/exact_arena.o $(UNIT)/heap.o \
    $(call objects,tests/cluster/starved.c $(filter-out %/job_submit.c,$(CONTROLLER_SOURCES))) $(ENGINE)
	$(CC) -shared $(ALL_CFLAGS) $(ALL_LDFLAGS) $(WRAP_HEAP) -Wl,--version-script=plugin/exports.map \
	    -o $@ $^ $(ALL_LDLIBS)

$(STARVED)/hooks.o: $(BUILD)/plugin/job_submit.o
	@mkdir -p $(@D)
	objcopy $(foreach hook,job_submit job_modify,--redefine-sym $(hook)=real_$(hook)) $< $@

$(UNIT)/exact_arena.o: policy/util/arena.c policy/util/arena.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -DGP_ARENA_EXACT -c -o $@ $<

SANITIZER_CFLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all
ASAN_CFLAGS := $(SANITIZER_CFLAGS) -fsanitize=address,undefined -DGP_ARENA_EXACT
TSAN_CFLAGS := $(SANITIZER_CFLAGS) -fsanitize=thread
# Older sanitizer runtimes crash at random under the address randomisation of newer kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: soak sanitize sanitize-address sanitize-thread

soak: $(UNIT)/test_soak
	$< 1000000 1000

sanitize: sanitize-address sanitize-thread

# slurmctld is not built for the sanitizer, so its runtime is preloaded there.
SANITIZED_CLUSTER_TESTS ?= $(wildcard $(addprefix tests/cluster/,edits.bats memory.bats update.bats kinds.bats record.bats))
FREE_PREFER := $(BUILD)/tests/cluster/free_prefer.so
# gcc 12's leak check guesses the size of a plugin's thread-local data, and can crash on its guess.
LEAK_OPTIONS := suppressions=$(abspath tests/cluster/slurm-leaks.supp) print_suppressions=0 intercept_tls_get_addr=0

$(FREE_PREFER): $(FREE_PREFER:.so=.o)
	$(CC) -shared -o $@ $< -ldl

sanitize-address: $(FREE_PREFER)
	CONTROLLER_PRELOAD="$$($(CC) -print-file-name=libasan.so) $(abspath $<)" \
	LSAN_OPTIONS='$(LEAK_OPTIONS)' $(FIXED_ADDRESSES) \
	    $(MAKE) --no-print-directory BUILD=$(BUILD)/address CFLAGS='$(ASAN_CFLAGS)' \
	    CLUSTER_TESTS='$(SANITIZED_CLUSTER_TESTS)' test-unit test-cases test-cluster

THREADED_TESTS := $(addprefix $(BUILD)/thread/tests/unit/test_,identity policy_cache soak)
sanitize-thread:
	$(MAKE) --no-print-directory BUILD=$(BUILD)/thread CFLAGS='$(TSAN_CFLAGS)' $(THREADED_TESTS)
	@for test in $(THREADED_TESTS); do TSAN_OPTIONS=halt_on_error=1 $(FIXED_ADDRESSES) $$test || exit; done
