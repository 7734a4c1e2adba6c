# What the tests of the command build, and the benchmark of `gpu-policy replay` and `report`.

.PHONY: bench-replay

bench-replay: $(COMMAND)
	@$(PYTHON) tests/bench/replay.py $(COMMAND) examples/mixed-fleet.json

MIRROR := $(BUILD)/tests/cluster/job_submit_mirror.so

test-cluster: $(MIRROR)

$(MIRROR): $(call objects,tests/cluster/mirror.c plugin/job/job_fields.c plugin/job/job_client.c) $(ENGINE)
	$(CC) -shared $(ALL_CFLAGS) $(ALL_LDFLAGS) -Wl,--version-script=plugin/exports.map \
	    -o $@ $^ $(ALL_LDLIBS)
