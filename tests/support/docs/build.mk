# The program that tests/e2e/docs.bats runs wherever the manual shows one of the user's.

$(BUILD)/tests/support/docs/server: $(BUILD)/tests/support/docs/server.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@
test-programs: $(BUILD)/tests/support/docs/server
