DOCTOR_PROGRAMS := $(BUILD)/tests/support/doctor/steady $(BUILD)/tests/support/doctor/beside

$(DOCTOR_PROGRAMS): %: %.o $(LIBGC_STATIC)
	$(LINK) $< $(LIBGC_STATIC) $(LIBGC_LIBS) -o $@

DEBIAN_TEST += procps libnetty-java libcommons-pool2-java
test-programs: $(DOCTOR_PROGRAMS) $(if $(DOTNET_SDK),$(addprefix $(BUILD)/tests/support/doctor/,Cases.dll Causes.dll Frameworks.dll ManyLeaks.dll))

$(BUILD)/tests/support/doctor/Frameworks.dll: export OPTIMIZE = -

# This needs an SDK that has the ASP.NET Core runtime too.
.PHONY: matrix-aspnet
matrix-aspnet: $(BUILD)/gcscope
	@BUILD='$(abspath $(BUILD))' DOTNET_ROOT='$(DOTNET_SDK)' bats tests/support/doctor/aspnet.bats

.PHONY: record-lessons
record-lessons: test-programs
	BUILD=$(BUILD) tests/support/doctor/record-lessons tests/fixtures/lessons/lessons.gcs.gz
