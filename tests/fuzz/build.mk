# The fuzz targets. `make test` gives each a few seeded changes. `make fuzz` builds them again with
# clang and libFuzzer, and runs FUZZ_TARGETS, or all, for FUZZ_SECONDS of CPU time each.

FUZZ_SECONDS ?= 300
FUZZ_COLLECTOR_PARTS := heap/config observe/stack_rule os/elf_file os/memory_load os/os
FUZZ_INPUTS = $(call objects_of,$(filter-out %/libfuzzer.c %_test.c,$(call files_under,tests/fuzz,*.c))) \
              $(FUZZ_COLLECTOR_PARTS:%=$(BUILD)/libgc/%.o) $(TOOL_OBJECTS) $(BUILD)/tests/tool-helpers.a
# See FUZZ_REPLACE in target.h.
FUZZ_REPLACED := symbols_open clock_pair_now secure_getenv os_complain _Unwind_Find_FDE \
                 g_file_get_contents open fopen setmntent \
                 http_start http_port http_stop http_header http_parameter http_client_has_left \
                 clr_installation_find dac_open dac_read_class dac_read_heap dac_read_threads \
                 dac_read_statics dac_read_constants dac_read_method
FUZZ_LIBS = $(FUZZ_REPLACED:%=-Wl,--wrap=%) $(TOOL_LIBS) -lcmocka

$(BUILD)/tests/fuzz/quick_test: $(BUILD)/tests/fuzz/quick_test.o $(FUZZ_INPUTS)
	$(LINK) $^ $(FUZZ_LIBS) -o $@
build-tests: $(BUILD)/tests/fuzz/quick_test

$(BUILD)/tests/fuzz/libfuzzer: $(BUILD)/tests/fuzz/libfuzzer.o $(FUZZ_INPUTS)
	$(LINK) -fsanitize=fuzzer $^ $(FUZZ_LIBS) -o $@

.PHONY: fuzz
fuzz:
	@packaging/install-packages $(DEBIAN_BUILD) $(DEBIAN_TEST)
	@+$(SUBMAKE) -s $(JOBS) CC=clang SANITIZE=1 CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
	    BUILD=$(BUILD)/fuzz $(BUILD)/fuzz/tests/fuzz/libfuzzer
	@tests/fuzz/run $(BUILD)/fuzz/tests/fuzz/libfuzzer $(FUZZ_SECONDS) $(FUZZ_TARGETS)
