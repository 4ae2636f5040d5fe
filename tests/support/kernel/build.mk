# Programs for the end-to-end tests of `record --kernel`, and the runtimes that they run on.

DEBIAN_TEST += default-jdk-headless python3 nodejs ruby guile-3.0 w3m bpftrace

KERNEL_TESTS := $(BUILD)/tests/support/kernel

$(KERNEL_TESTS)/subject: $(KERNEL_TESTS)/subject.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

$(KERNEL_TESTS)/Churn.class: tests/support/kernel/Churn.java
	javac --release 8 -Xlint:all,-options -Werror -d $(@D) $<

test-programs: $(addprefix $(KERNEL_TESTS)/,subject Churn.class $(if $(DOTNET_SDK),Faults.dll))

# Compares `record --kernel` with the JVM's own log, under every collector of each JDK in JDKS.
JDKS ?= $(wildcard /usr/lib/jvm/java-*.0-openjdk-*)
.PHONY: matrix-jdk
matrix-jdk: $(BUILD)/gcscope $(KERNEL_TESTS)/Churn.class
	@BUILD='$(abspath $(BUILD))' tests/support/kernel/jdk_matrix.py $(JDKS)
