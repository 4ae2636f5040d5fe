# Programs on stock Boehm, for the end-to-end tests of its observer.

DEBIAN_TEST += ecl g++
BOEHM_TESTS := $(BUILD)/tests/support/boehm

# AddressSanitizer's own memory would be among Boehm's roots.
$(BOEHM_TESTS)/%: SANITIZER_FLAGS :=
$(BOEHM_TESTS)/shop $(BOEHM_TESTS)/edges: %: %.o
	$(LINK) $< -lgc -o $@
$(BOEHM_TESTS)/shop-static: $(BOEHM_TESTS)/shop.o
	$(LINK) $< -Wl,-Bstatic -lgc -Wl,-Bdynamic -o $@
$(BOEHM_TESTS)/shapes: tests/support/boehm/shapes.cc
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(if $(WERROR),-Werror) -O2 -g $< -lgccpp -lgc -o $@

test-programs: $(addprefix $(BOEHM_TESTS)/,shop shop-static edges shapes)
