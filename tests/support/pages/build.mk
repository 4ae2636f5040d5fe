# The end-to-end tests of pictures, pages and exports, and the README's pictures.

DEBIAN_TEST += chromium chromium-driver firefox-esr poppler-utils python3-selenium curl golang-go libxml2-utils

PAGE_SUBJECTS := $(addprefix $(BUILD)/tests/support/pages/,zoo ladder)
$(PAGE_SUBJECTS): %: %.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@
test-programs: $(PAGE_SUBJECTS)

.PHONY: pictures
pictures: $(BUILD)/gcscope $(BUILD)/samples/service
	BUILD=$(abspath $(BUILD)) tests/support/pages/make-pictures docs/images
