# tests/FOLDER/**/NAME_test.c is one cmocka program; the other C files in that folder and in
# tests/support are helpers. tests/e2e/*.bats drive the built program as a user does.

DEBIAN_TEST += libcmocka-dev bats jq sqlite3

TOOL_TEST_FOLDERS := $(wildcard tests/analyzer tests/tracer tests/viewer)
suites_under = $(if $(1),$(patsubst %.c,$(BUILD)/%,$(call files_under,$(1),*_test.c)))
helpers_under = $(if $(1),$(call objects_of,$(filter-out %_test.c,$(call files_under,$(1),*.c))))

TOOL_SUITES := $(call suites_under,$(TOOL_TEST_FOLDERS))
COLLECTOR_SUITES := $(call suites_under,$(wildcard tests/libgc))
E2E_SUITES := $(filter-out $(LEFT_OUT:%=tests/e2e/%.bats),$(wildcard tests/e2e/*.bats))

$(BUILD)/tests/%.o: FOLDER_CFLAGS = $(TOOL_CFLAGS) $(PROGRAM_CFLAGS)

$(BUILD)/tests/tool-helpers.a: $(call helpers_under,tests/support/unit)
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

$(TOOL_SUITES): %: %.o $(BUILD)/tests/tool-helpers.a $(TOOL_OBJECTS)
	$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(TOOL_LIBS) -lcmocka -o $@

$(COLLECTOR_SUITES): %: %.o $(call helpers_under,tests/support/collector) \
                       $(LIBGC_CHECKED_OBJECTS)
	$(LINK) $^ $(LIBGC_LIBS) -lcmocka -o $@

# The model-based test loads this C++ library, throws through it and unloads it.
MODEL_PLUGIN := $(BUILD)/tests/support/collector/model/plugin.so
$(MODEL_PLUGIN): tests/support/collector/model/plugin.cc
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(if $(WERROR),-Werror) $(CFLAGS) -fPIC -shared $< -o $@
$(BUILD)/tests/support/collector/model/%.o: CPPFLAGS += -DMODEL_PLUGIN='"$(abspath $(MODEL_PLUGIN))"'
$(BUILD)/tests/support/collector/model/detours.o: | $(MODEL_PLUGIN)
$(BUILD)/tidy/tests/support/collector/model/%.ok: TIDY_CFLAGS = -DMODEL_PLUGIN='""'

# Programs that the end-to-end tests run; folders add theirs as prerequisites.
.PHONY: build-tests run-tests test-programs
test-programs: all
build-tests: test-programs $(COLLECTOR_SUITES) $(TOOL_SUITES)

# `make run/tests/e2e/NAME.bats` and `make run/tests/libgc/NAME_test` run one suite.
# The fuzz targets' quick round is the longest, so it starts first.
run-tests: run/tests/fuzz/quick_test \
           $(addprefix run/,$(E2E_SUITES) $(patsubst $(BUILD)/%,%,$(COLLECTOR_SUITES) $(TOOL_SUITES)))
	@echo "All suites passed."

run/%_test: $(BUILD)/%_test
	@BUILD='$(abspath $(BUILD))' tests/run-suite $(EMULATOR) $<

run/%.bats: test-programs
	@BUILD='$(abspath $(BUILD))' SANITIZER_FLAGS='$(SANITIZER_FLAGS)' tests/run-suite bats --tap $*.bats
