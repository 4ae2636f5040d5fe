# Programs for the end-to-end tests of Flight Recorder files and live JVMs.

DEBIAN_TEST += default-jdk-headless python3

JVM_TESTS := $(BUILD)/tests/support/jvm

$(JVM_TESTS)/Orders.class: tests/support/jvm/Orders.java
	javac --release 8 -Xlint:all,-options -Werror -d $(@D) $<

$(JVM_TESTS)/write_flight: $(JVM_TESTS)/write_flight.o $(BUILD)/tests/support/unit/flight_writer.o
	$(LINK) $^ $(TOOL_LIBS) -o $@

$(JVM_TESTS)/impostor: $(JVM_TESTS)/impostor.o
	$(LINK) $^ -o $@

test-programs: $(addprefix $(JVM_TESTS)/,Orders.class write_flight impostor)

# Compares the pauses from a log, a Flight Recorder file and a live recording with `jfr print`, under
# every collector of each JDK in JDKS.
.PHONY: matrix-jfr
matrix-jfr: $(BUILD)/gcscope $(JVM_TESTS)/Orders.class
	@BUILD='$(abspath $(BUILD))' tests/support/jvm/agree.py $(JDKS)
