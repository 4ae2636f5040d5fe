DOCTOR_PROGRAMS := $(BUILD)/tests/doctor/steady $(BUILD)/tests/doctor/beside

$(DOCTOR_PROGRAMS): %: %.o $(LIBGC_STATIC)
	$(LINK) $< $(LIBGC_STATIC) $(LIBGC_LIBS) -o $@

DEBIAN_TEST += procps
test-programs: $(DOCTOR_PROGRAMS) $(if $(DOTNET_SDK),$(BUILD)/tests/doctor/Cases.dll)

.PHONY: record-lessons
record-lessons: test-programs
	BUILD=$(BUILD) tests/doctor/record-lessons tests/fixtures/lessons/lessons.gcs.gz
