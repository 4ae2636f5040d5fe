# Programs for the end-to-end tests of `record --kernel`, and the runtimes that they run on.

DEBIAN_TEST += default-jdk-headless python3 nodejs ruby guile-3.0 w3m bpftrace

KERNEL_TESTS := $(BUILD)/tests/kernel

$(KERNEL_TESTS)/subject: $(KERNEL_TESTS)/subject.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

$(KERNEL_TESTS)/Churn.class: tests/kernel/Churn.java
	javac -Xlint:all -Werror -d $(@D) $<

test-programs: $(addprefix $(KERNEL_TESTS)/,subject Churn.class $(if $(DOTNET_SDK),Faults.dll))
