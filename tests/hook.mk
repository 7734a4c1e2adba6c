# What the tests of the hooks link. safety.mk makes hooks.o.

# The plugin for tests/cluster/never_wait.bats.
CONFINED := $(BUILD)/tests/confined

$(CONFINED)/job_submit_gpu_policy.so: $(BUILD)/tests/starved/hooks.o \
    $(call objects,tests/cluster/confined.c $(filter-out %/job_submit.c,$(CONTROLLER_SOURCES))) $(ENGINE)
	@mkdir -p $(@D)
	$(CC) -shared $(ALL_CFLAGS) $(ALL_LDFLAGS) -Wl,--wrap=slurm_info \
	    -Wl,--version-script=plugin/exports.map -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/tests/unit/test_memo: $(call objects,tests/unit/sample.c $(addprefix plugin/, \
    job/job_memo.c job/job_reply.c job/refusal_log.c state/counters.c users/identity.c \
    users/name_service.c common/worker.c))
$(BUILD)/tests/unit/test_memo: private ALL_LDLIBS += -ldl
