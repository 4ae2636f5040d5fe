# Writes timelines of collectors that have no source yet, for tests/e2e/spaces.bats.

$(BUILD)/tests/support/timelines/write_timeline: %: %.o $(TOOL_OBJECTS)
	$(LINK) $^ $(TOOL_LIBS) -o $@

test-programs: $(BUILD)/tests/support/timelines/write_timeline
