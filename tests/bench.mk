# Benchmarks; docs/performance.md has the method. BENCH_FLAGS=--help lists each one's options.

CLOCKS := $(BUILD)/tests/bench/job_submit_clock_start.so $(BUILD)/tests/bench/job_submit_clock_stop.so
RUN_BENCH = BUILD=$(BUILD) PYTHONPATH=tests python3 -B -m

.PHONY: bench bench-worth

bench: all $(CLOCKS) $(BUILD)/tests/bench/load $(BUILD)/tests/bench/client
	@tests/dependencies test
	@$(RUN_BENCH) bench.hook $(BENCH_FLAGS)

bench-worth: all $(BUILD)/tests/bench/client
	@tests/dependencies test
	@$(RUN_BENCH) bench.worth $(BENCH_FLAGS)

$(CLOCKS): tests/bench/clock.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -DCLOCK_STOP=$(if $(filter %stop.so,$@),1,0) \
	    -shared -o $@ $<

$(BUILD)/tests/bench/load: $(call objects,tests/bench/load.c tests/unit/heap.c) $(ENGINE)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(WRAP_HEAP) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/tests/bench/client: $(call objects,tests/bench/client.c) $(ENGINE)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ -lslurm \
	    $(if $(SLURM_PREFIX),-L$(SLURM_PREFIX)/lib -Xlinker -rpath=$(SLURM_PREFIX)/lib)
