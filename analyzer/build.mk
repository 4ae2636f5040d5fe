# The gcscope program: every C file under analyzer/ and tracer/, and the viewer.

DEBIAN_BUILD += libsqlite3-dev libzstd-dev zlib1g-dev libjson-c-dev libxxhash-dev
TOOL_MODULES += sqlite3 libzstd zlib json-c libxxhash
TOOL_OBJECTS += $(call objects_of,$(filter-out analyzer/cli/main.c %.bpf.c tracer/node/agent/%, \
                                               $(call files_under,analyzer tracer,*.c)))

DEBIAN_BUILD += libprotobuf-c-dev protobuf-c-compiler
TOOL_MODULES += libprotobuf-c
TOOL_OBJECTS += $(BUILD)/generated/profile.pb-c.o
GENERATED += $(BUILD)/generated/profile.pb-c.h

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: analyzer/export/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<
$(BUILD)/generated/%.pb-c.o: $(BUILD)/generated/%.pb-c.c
	$(COMPILE) $(TOOL_CFLAGS) -c $< -o $@

$(BUILD)/gcscope: $(BUILD)/analyzer/cli/main.o $(TOOL_OBJECTS)
	$(LINK) $^ $(TOOL_LIBS) -o $@
all: $(BUILD)/gcscope

# Its loops are written to be vectorised, which gcc's -O2 does only for fixed lengths.
$(BUILD)/analyzer/store/codec.o: OWN_CFLAGS += -ftree-vectorize

# These embed files through the assembler, which link-time optimisation does not see into.
$(BUILD)/tracer/bpf/loader.o $(BUILD)/viewer/web/page.o: private override CFLAGS += -fno-lto

# Commands, importers and schema parts are known by their file names. The header is touched only
# when a list changes.
COMMANDS := $(sort $(basename $(notdir $(wildcard analyzer/cli/commands/*.c))))
IMPORTERS := $(sort $(notdir $(patsubst %/,%,$(dir $(wildcard analyzer/import/*/*.c)))))
# That folder is no format. It has what the JVM's formats share.
IMPORTERS := $(filter-out jvm,$(IMPORTERS))
SCHEMA_PARTS := $(sort $(patsubst %_schema.c,%,$(notdir $(wildcard analyzer/store/*_schema.c))))

as_macros = $(foreach name,$(1),X($(name)))

GENERATED += $(BUILD)/generated/registry.h
.PHONY: always
$(BUILD)/generated/registry.h: always
	@mkdir -p $(@D)
	@text=$$(printf '#define EACH_%s(X) %s\n' COMMAND '$(call as_macros,$(COMMANDS))' \
	    IMPORTER '$(call as_macros,$(IMPORTERS))' SCHEMA_PART '$(call as_macros,$(SCHEMA_PARTS))'); \
	    echo "$$text" | cmp -s - $@ || echo "$$text" >$@

.PHONY: lint-runtime-names
run-lint: lint-runtime-names
lint-runtime-names:
	tests/lint/runtime-names analyzer/analysis analyzer/rules analyzer/model analyzer/present

.PHONY: lint-sql-in-store
run-lint: lint-sql-in-store
lint-sql-in-store: | $(GENERATED)
	@tests/lint/sql-in-store $(CC) $(OWN_CPPFLAGS) $(TOOL_CFLAGS) $(TIDY_CFLAGS)
