# What the tests of the hooks link. safety.mk makes hooks.o.

# The plugin for tests/cluster/never_wait.bats.
CONFINED := $(BUILD)/tests/confined

$(CONFINED)/job_submit_gpu_policy.so: $(BUILD)/tests/starved/hooks.o \
    $(call objects,tests/cluster/confined.c $(filter-out %/job_submit.c,$(CONTROLLER_SOURCES))) $(ENGINE)
	@mkdir -p $(@D)
	$(CC) -shared $(ALL_CFLAGS) $(ALL_LDFLAGS) -Wl,--wrap=slurm_info \
	    -Wl,--version-script=plugin/exports.map -o $@ $^ $(ALL_LDLIBS)

# The plugin for tests/cluster/unseen.bats.
$(BUILD)/tests/future/job_submit_gpu_policy.so: \
    $(call objects,tests/cluster/future.c $(CONTROLLER_SOURCES)) $(ENGINE)
	@mkdir -p $(@D)
	$(CC) -shared $(ALL_CFLAGS) $(ALL_LDFLAGS) -Wl,--wrap=gp_quirks_of \
	    -Wl,--version-script=plugin/exports.map -o $@ $^ $(ALL_LDLIBS)
