# The end-to-end tests of pictures, pages and exports, and the README's pictures.

DEBIAN_TEST += chromium chromium-driver python3-selenium curl golang-go libxml2-utils

$(BUILD)/tests/support/pages/zoo: $(BUILD)/tests/support/pages/zoo.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@
test-programs: $(BUILD)/tests/support/pages/zoo

.PHONY: pictures
pictures: $(BUILD)/gcscope $(BUILD)/samples/service
	BUILD=$(abspath $(BUILD)) tests/support/pages/make-pictures docs/images
