$(BUILD)/tests/doctor/steady: %: %.o $(LIBGC_STATIC)
	$(LINK) $< $(LIBGC_STATIC) $(LIBGC_LIBS) -o $@

DEBIAN_TEST += procps
test-programs: $(BUILD)/tests/doctor/steady

.PHONY: record-lessons
record-lessons: test-programs
	BUILD=$(BUILD) tests/doctor/record-lessons tests/fixtures/lessons/lessons.gcs.gz
