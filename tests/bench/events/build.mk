# The cost of one event, beside LTTng-UST's. See ./run.

DEBIAN_BENCH += lttng-tools liblttng-ust-dev
BENCHMARKS += bench-events

$(BENCH)/events/ours: $(BENCH)/events/bursts.o $(BENCH)/events/ours.o $(TRACE_OBJECTS)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

$(BENCH)/events/lttng: $(BENCH)/events/bursts.o $(BENCH)/events/lttng.o
	$(LINK) $^ -llttng-ust -o $@

.PHONY: bench-events bench-events-programs
bench-events-programs: $(BENCH)/events/ours $(BENCH)/events/lttng $(BUILD)/gcscope
bench-events: bench-events-programs
	@BUILD=$(BUILD) tests/bench/events/run
