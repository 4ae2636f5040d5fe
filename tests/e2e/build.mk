# Programs that only the end-to-end tests run.

DEBIAN_TEST += locales strace clang g++ libclang-rt-dev
E2E_PROGRAMS := $(addprefix $(BUILD)/tests/support/programs/,mechanisms low_memory)
test-programs: workloads $(E2E_PROGRAMS)

$(E2E_PROGRAMS): %: %.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@
