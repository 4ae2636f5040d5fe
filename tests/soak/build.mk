# `make soak SECONDS=600` runs the model-based test for that long in each of the four modes;
# `make soak-MODE` runs one. SEED sets the first seed.

SOAK := $(BUILD)/tests/soak/soak
SOAK_TARGETS := $(addprefix soak-,workstation workstation-background server server-background)

$(SOAK): $(call objects_of,tests/soak/soak.c tests/support/collector/isolate.c $(wildcard tests/support/collector/model/*.c)) \
         $(LIBGC_CHECKED_OBJECTS)
	$(LINK) $^ $(LIBGC_LIBS) -lcmocka -o $@

.PHONY: soak $(SOAK_TARGETS)
soak: $(SOAK_TARGETS)
$(SOAK_TARGETS): soak-%: $(SOAK)
	@$(SOAK) $* $(or $(SECONDS),60) $(SEED)
