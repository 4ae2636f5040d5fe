# The programs that tests/e2e/dotnet_live.bats records, if there is an SDK to compile them with.

DEBIAN_TEST += mount procps util-linux
test-programs: $(if $(DOTNET_SDK),dotnet-samples $(BUILD)/tests/dotnet/Subject.dll)
