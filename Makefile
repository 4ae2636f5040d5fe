# Each folder's build.mk adds its own rules, and appends to the lists below.
#
#   make                 the program, both libraries and the samples
#   make demo            record a leaking program and explain the leak
#   make test            every test; `make sanitize` runs them under ASan and UBSan
#   make lint, bench
#   make deps            install the Debian packages that `make` needs
#   make install, uninstall, dist, deb: see docs/install.md

VERSION := 0.3.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

OWN_CPPFLAGS := -D_GNU_SOURCE -I. -Ilibgc/include -I$(BUILD)/generated
OWN_CFLAGS := -std=gnu17 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes \
              -Wmissing-prototypes -Wformat=2 -Wvla $(if $(WERROR),-Werror)
OWN_LDFLAGS := -pthread -Wl,--as-needed
ifdef SANITIZE
SANITIZER_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

DEBIAN_BUILD := gcc libc6-dev pkg-config # packages that `make` needs
DEBIAN_TEST :=                           # and those that only `make test` needs
DEBIAN_BENCH :=                          # or only `make bench`
DEBIAN_LINT := clang-format clang-tidy shellcheck flake8 mypy libgc-dev liblttng-ust-dev
TOOL_MODULES :=                          # pkg-config modules of the gcscope program
TOOL_OBJECTS :=                          # all of the program but its main()
GENERATED :=                             # headers to write before anything is compiled
BENCHMARKS :=                            # targets that `make bench` runs, one at a time

# Asked once, on first use, so that targets which install packages work without them.
TOOL_CFLAGS = $(eval TOOL_CFLAGS := \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(TOOL_MODULES))))$(TOOL_CFLAGS)
TOOL_LIBS = $(eval TOOL_LIBS := $(shell $(PKG_CONFIG) --libs $(TOOL_MODULES)) -lm)$(TOOL_LIBS)

COMPILE = $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(OWN_CFLAGS) $(SANITIZER_FLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZER_FLAGS) $(CFLAGS) $(OWN_LDFLAGS) $(LDFLAGS)
files_under = $(sort $(shell find $(1) -name '$(2)'))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: all deps deps-ci test sanitize sanitize-quick demo bench lint format clean
.DELETE_ON_ERROR:
.SECONDARY:
all:

-include $(addsuffix /build.mk,libgc preload table viewer viewer/* tracer tracer/* analyzer samples \
                               samples/* packaging tests tests/* tests/support/* tests/bench/*)

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) $(FOLDER_CFLAGS) -c $< -o $@
# A sanitizer's report needs only lines, and describing variables takes a quarter of the time.
$(addprefix $(BUILD)/,$(addsuffix /%.o,analyzer table tracer viewer)): \
    FOLDER_CFLAGS = $(TOOL_CFLAGS) $(if $(SANITIZE),-g1)

JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --no-print-directory

deps:
	@packaging/install-packages $(DEBIAN_BUILD)

deps-ci:
	@packaging/install-packages $(DEBIAN_BUILD) $(DEBIAN_TEST) $(DEBIAN_LINT)

test:
	@packaging/install-packages $(DEBIAN_BUILD) $(DEBIAN_TEST)
	@+$(SUBMAKE) -s $(JOBS) build-tests
	@+$(SUBMAKE) -s $(JOBS) run-tests

sanitize:
	@+$(SUBMAKE) SANITIZE=1 BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g' test

# These end-to-end suites spend most of their time in other programs.
SLOW_SUITES := agreement jvm_live docs dotnet_live faults faults-dotnet heap_live install kernel \
               kernel-runtimes library lisp node_live page samples verdicts workloads
sanitize-quick:
	@+$(SUBMAKE) sanitize LEFT_OUT='$(SLOW_SUITES)'

demo: deps
	@+$(SUBMAKE) -s $(JOBS) run-demo

bench:
	@packaging/install-packages $(DEBIAN_BUILD) $(DEBIAN_BENCH)
	@+$(SUBMAKE) -s $(JOBS) all
	@+$(SUBMAKE) -s -j1 $(BENCHMARKS)

SOURCE_FOLDERS := libgc preload table tracer analyzer viewer samples tests
C_FILES = $(call files_under,$(SOURCE_FOLDERS),*.[ch]) $(call files_under,tests,*.cc)
SCRIPTS = $(shell grep -rlIE '^\#!.*(sh|bats)$$|^\# shellcheck shell=' $(SOURCE_FOLDERS) packaging .ci)

lint: deps-ci
	@+$(SUBMAKE) -s $(JOBS) run-lint

.PHONY: run-lint
run-lint: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SCRIPTS)
	tests/lint/python $(BUILD)/mypy $(call files_under,tests,*.py)
	tests/lint/struct-names $(filter-out samples tests,$(SOURCE_FOLDERS))

$(BUILD)/tidy/%.ok: %.c .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(OWN_CPPFLAGS) $(OWN_CFLAGS) $(TOOL_CFLAGS) $(TIDY_CFLAGS) \
	    >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format:
	clang-format -i $(C_FILES)

clean:
	rm -rf $(BUILD)

# Other builds, such as the sanitized one, lie in folders of their own.
-include $(shell find $(addprefix $(BUILD)/,$(SOURCE_FOLDERS) generated) -name '*.d' 2>/dev/null)
