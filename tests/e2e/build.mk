# Programs that only the end-to-end tests run.

DEBIAN_TEST += clang g++ libclang-rt-dev
test-programs: workloads $(BUILD)/tests/e2e/programs/mechanisms

$(BUILD)/tests/e2e/programs/mechanisms: %: %.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@
