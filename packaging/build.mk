# Installing, and the tarball and Debian package: see docs/install.md.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
EMULATOR ?= # runs a cross-compiled gcscope, which writes its own man page

# Only some shells expand the ~ in PREFIX=~/.local.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
SOURCE_DATE = $(or $(SOURCE_DATE_EPOCH),$(shell stat -c %Y CHANGELOG.md))

# A header, so that a new release compiles again the few files that name it.
GENERATED += $(BUILD)/generated/version.h
$(BUILD)/generated/version.h: Makefile
	@mkdir -p $(@D)
	@echo '#define GCSCOPE_VERSION "$(VERSION)"' >$@

all: $(BUILD)/gcscope.1
$(BUILD)/gcscope.1: packaging/gcscope.1.in $(BUILD)/gcscope
	$(EMULATOR) $(BUILD)/gcscope --manual >$@.commands
	sed -e 's/@VERSION@/$(VERSION)/' -e "s/@DATE@/$$(date -u -d @$(SOURCE_DATE) +%F)/" \
	    -e '/@COMMANDS@/{r $@.commands' -e 'd}' $< >$@

# Outside the loader's own folders, programs need a run path to start.
comma := ,
RUN_PATH = $(if $(filter /usr/lib% /lib%,$(LIBDIR)),,-Wl$(comma)-rpath$(comma)$${libdir})

STAGE = $(DESTDIR)$(PREFIX)
STAGE_LIB = $(DESTDIR)$(LIBDIR)
LIBRARY := libgcscope.so.$(VERSION)
LIBRARY_LINKS := libgcscope.so.$(LIBGC_ABI) libgcscope.so
MANUAL := README.md CHANGELOG.md samples/README.md $(wildcard docs/*.md docs/images/*)

# EACH_FILE(action) calls action(mode, source, destination) for what is installed as it is.
define EACH_FILE
$(call $(1),755,$(BUILD)/gcscope,$(STAGE)/bin/gcscope)
$(call $(1),644,$(BUILD)/gcscope.1,$(STAGE)/share/man/man1/gcscope.1)
$(call $(1),644,packaging/completion/gcscope.bash,$(STAGE)/share/bash-completion/completions/gcscope)
$(call $(1),644,packaging/completion/gcscope.zsh,$(STAGE)/share/zsh/$(ZSH_FOLDER)/_gcscope)
$(call $(1),644,$(LIBGC_STATIC),$(STAGE_LIB)/libgcscope.a)
$(call $(1),644,$(PRELOAD),$(STAGE_LIB)/gcscope/$(notdir $(PRELOAD)))
$(call $(1),644,libgc/gcc.specs,$(STAGE_LIB)/gcscope/gcc.specs)
$(call $(1),644,$(BUILD)/$(LIBRARY),$(STAGE_LIB)/$(LIBRARY))
endef
install_file = install -D -m $(1) $(2) "$(3)"
remove_file = rm -f "$(3)"

# Debian's zsh looks in site-functions only under /usr/local.
ZSH_FOLDER = $(if $(and $(filter /usr /usr/,$(PREFIX)),$(wildcard /etc/debian_version)),vendor-completions,site-functions)

# The program looks for its preloaded library at this distance from itself. The folder is written to
# a header only when it changes, so that `make install LIBDIR=...` compiles one file again.
$(BUILD)/analyzer/record/libgc/boehm/launch.o: $(BUILD)/generated/observer_folder.h
GENERATED += $(BUILD)/generated/observer_folder.h
$(BUILD)/generated/observer_folder.h: always
	@mkdir -p $(@D)
	@echo "#define OBSERVER_FOLDER \"$$(realpath -ms --relative-to="$(PREFIX)/bin" "$(LIBDIR)")/gcscope\"" >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

.PHONY: install uninstall check-prefix dist deb
check-prefix:
	$(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX must be an absolute path, not "$(PREFIX)"))

install: check-prefix $(BUILD)/gcscope $(BUILD)/gcscope.1 $(LIBGC_STATIC) $(LIBGC_SHARED)
	$(call EACH_FILE,install_file)
	for link in $(LIBRARY_LINKS); do ln -sf $(LIBRARY) "$(STAGE_LIB)/$$link" || exit; done
	install -D -m 644 -t "$(STAGE)/include/gcscope" libgc/include/gcscope/*.h
	for file in $(MANUAL); do install -D -m 644 $$file "$(STAGE)/share/doc/gcscope/$$file" || exit; done
	{ printf '%s\n' "prefix=$(PREFIX)" "libdir=$(LIBDIR)" | sed 's/[ #'\'']/\\&/g'; \
	  sed -e 's|@VERSION@|$(VERSION)|' -e 's|@RUN_PATH@|$(RUN_PATH)|' -e 's|@LIBS@|$(LIBGC_LIBS)|' \
	      -e 's|@LOOP_FLAGS@|$(call loop_flags,$${libdir}/gcscope/gcc.specs)|' \
	      packaging/gcscope.pc.in; \
	} | $(call install_file,644,/dev/stdin,$(STAGE_LIB)/pkgconfig/gcscope.pc)

uninstall: check-prefix
	$(call EACH_FILE,remove_file)
	rm -f $(foreach name,$(LIBRARY_LINKS) pkgconfig/gcscope.pc,"$(STAGE_LIB)/$(name)")
	rm -rf "$(STAGE_LIB)/gcscope" "$(STAGE)/include/gcscope" "$(STAGE)/share/doc/gcscope"

dist:
	@test -e .git || { echo "make dist needs a git checkout" >&2; exit 1; }
	@git diff --quiet HEAD || echo "The tarball holds the last commit, without your changes." >&2
	@mkdir -p $(BUILD)
	git archive --prefix=gcscope-$(VERSION)/ -o $(BUILD)/gcscope-$(VERSION).tar.gz HEAD

# A build of its own, with the distribution's flags.
deb:
	@packaging/install-packages $(DEBIAN_BUILD) dpkg-dev
	@+eval "$$(dpkg-buildflags --export=sh)" && \
	    $(SUBMAKE) -s $(JOBS) BUILD=$(BUILD)/deb DEB_FOLDER=$(BUILD) PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) \
	    DESTDIR=$(BUILD)/deb/package/debian/gcscope build-deb

.PHONY: build-deb
build-deb: $(BUILD)/needs-every-module
	rm -rf $(BUILD)/package
	+$(SUBMAKE) install
	SOURCE_DATE_EPOCH=$(SOURCE_DATE) packaging/debian/build $(BUILD)/package $< $(DEB_FOLDER) \
	    $(VERSION) $(LIBGC_ABI)

# Some libraries are loaded only on demand. This shows them all to dpkg-shlibdeps.
$(BUILD)/needs-every-module: always
	@mkdir -p $(@D)
	echo 'int main(void) { return 0; }' | $(CC) -x c - -Wl,--no-as-needed $(TOOL_LIBS) -o $@
