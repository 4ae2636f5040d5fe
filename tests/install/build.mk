# Long checks of installing and of other toolchains, outside CI: see docs/install.md.

DEBIAN_TEST += bash-completion zsh mandoc # for tests/e2e/install.bats

BARE_DEBIAN := $(BUILD)/bare-debian.tar
INSTALL_CHECKS := $(addprefix check-install-,deb tarball clone)

.PHONY: check-install $(INSTALL_CHECKS) check-readme check-arm64 check-pages
check-install: $(INSTALL_CHECKS)
check-install-deb: deb
check-install-tarball: dist
check-install-deb: HANDED = $(BUILD)/gcscope_$(VERSION)_*.deb
check-install-tarball: HANDED = $(BUILD)/gcscope-$(VERSION).tar.gz
$(INSTALL_CHECKS) check-readme: $(BARE_DEBIAN)
	@tests/install/in-bare-debian $(BARE_DEBIAN) $(lastword $(subst -, ,$@)) $(HANDED) \
	    samples/service.c tests/fixtures/heaps/heapgen.hprof.gz

$(BARE_DEBIAN):
	@packaging/install-packages debootstrap
	mkdir -p $@.root
	debootstrap --variant=minbase $(or $(SUITE),bookworm) $@.root $(MIRROR) >/dev/null
	tar -C $@.root -cf $@ .
	rm -rf --one-file-system $@.root

CHOSEN_SUITES = $(or $(SUITES:%=run/tests/libgc/%_test),$(COLLECTOR_SUITES:$(BUILD)/%=run/%))

# The collector's suites on arm64, with signed return addresses as newer distributions build.
ARM64 := $(BUILD)/arm64
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_CFLAGS ?= -O2 -g -mbranch-protection=standard

# Debian 12's qemu 7.2 aborts when a forked child starts a thread, so the backported one runs them.
check-arm64: QEMU ?= $(ARM64)/qemu/root/usr/bin/qemu-aarch64
check-arm64: $(if $(QEMU),,$(ARM64)/qemu/unpacked)
check-arm64: $(ARM64)/packages/unpacked
	@packaging/install-packages $(DEBIAN_BUILD) g++-aarch64-linux-gnu libc6-dev-arm64-cross
	@+$(SUBMAKE) -s -k $(JOBS) BUILD=$(ARM64) CC='$(ARM64_CC) --sysroot=$(ARM64)/packages/root' \
	    CXX=aarch64-linux-gnu-g++ \
	    CFLAGS='$(ARM64_CFLAGS)' WERROR=1 $(ARM64)/libgcscope.a $(ARM64)/libgcscope.so \
	    EMULATOR='env SLOWDOWN=5 $(QEMU) -cpu max,pauth-impdef=on -L $(ARM64)/packages/root' \
	    $(CHOSEN_SUITES)

$(ARM64)/packages/unpacked:
	tests/install/unpack-packages $(@D) arm64 '' libc6-dev libstdc++6 libcmocka-dev systemtap-sdt-dev
	@touch $@

$(ARM64)/qemu/unpacked:
	tests/install/unpack-packages $(@D) $$(dpkg --print-architecture) -backports qemu-user
	@touch $@

# Some arm64 kernels have larger pages, which qemu-user does not imitate.
check-pages: $(BUILD)/tests/install/large_pages.so
	@+for bytes in $(or $(PAGE_BYTES),16384 65536); do \
	    echo "With pages of $$bytes bytes:"; \
	    $(SUBMAKE) -s -k $(JOBS) EMULATOR="env PAGE_BYTES=$$bytes LD_PRELOAD=$<" $(CHOSEN_SUITES) || exit; \
	done

$(BUILD)/tests/install/large_pages.so: tests/install/large_pages.c
	@mkdir -p $(@D)
	$(CC) $(OWN_CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS) -fPIC -shared $< -o $@
