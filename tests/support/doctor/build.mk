DOCTOR_PROGRAMS := $(BUILD)/tests/support/doctor/steady $(BUILD)/tests/support/doctor/beside

$(DOCTOR_PROGRAMS): %: %.o $(LIBGC_STATIC)
	$(LINK) $< $(LIBGC_STATIC) $(LIBGC_LIBS) -o $@

DEBIAN_TEST += procps
test-programs: $(DOCTOR_PROGRAMS) $(if $(DOTNET_SDK),$(addprefix $(BUILD)/tests/support/doctor/,Cases.dll Causes.dll ManyLeaks.dll))

.PHONY: record-lessons
record-lessons: test-programs
	BUILD=$(BUILD) tests/support/doctor/record-lessons tests/fixtures/lessons/lessons.gcs.gz
