# Reading a Flight Recorder file beside `jfr view`, and what recording costs a JVM.

DEBIAN_BENCH += default-jdk-headless python3
BENCHMARKS += bench-jfr bench-jvm-cache bench-jvm-compiler

$(BUILD)/tests/bench/jvm/Work.class: tests/bench/jvm/Work.java
	javac -Xlint:all -Werror -d $(@D) $<

.PHONY: bench-jfr bench-jvm-cache bench-jvm-compiler
bench-jfr: $(BUILD)/gcscope $(BUILD)/tests/bench/measure $(BUILD)/tests/bench/jvm/Work.class
	@BUILD=$(BUILD) tests/bench/jvm/files $(JFR_FILE)

# The JIT compiler needs long to finish with javac.
bench-jvm-compiler: export WARM_UP_SECONDS ?= 40
bench-jvm-cache bench-jvm-compiler: bench-jvm-%: $(BUILD)/gcscope $(BUILD)/tests/bench/jvm/Work.class
	@BUILD=$(BUILD) tests/bench/jvm/overhead.py $*
