# Long checks of installing and of other toolchains, outside CI: see docs/install.md.

DEBIAN_TEST += bash-completion zsh mandoc # for tests/e2e/install.bats

BARE_DEBIAN := $(BUILD)/bare-debian.tar
INSTALL_CHECKS := $(addprefix check-install-,deb tarball clone)
ARM64_CHECKS := check-arm64 check-arm64-16k check-arm64-64k

.PHONY: check-install $(INSTALL_CHECKS) check-readme $(ARM64_CHECKS)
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

# The collector's suites on arm64, with signed return addresses as newer distributions build.
ARM64 := $(BUILD)/arm64
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_CFLAGS ?= -O2 -g -mbranch-protection=standard

# Debian 12's qemu 7.2 aborts when a forked child starts a thread, so the backported one runs them.
# Only the old one can choose a page size. It notes addresses page by page, hence its -R.
check-arm64: QEMU ?= $(ARM64)/qemu/root/usr/bin/qemu-aarch64
check-arm64: $(if $(QEMU),,$(ARM64)/qemu/unpacked)
check-arm64-16k: QEMU = qemu-aarch64 -R 6G -p 16384
check-arm64-64k: QEMU = qemu-aarch64 -R 6G -p 65536
check-arm64-16k check-arm64-64k: SUITES ?= api/mistakes api/types api/generations os/reserve

$(ARM64_CHECKS): $(ARM64)/packages/unpacked
	@packaging/install-packages $(DEBIAN_BUILD) gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	@+$(SUBMAKE) -s -k $(JOBS) BUILD=$(ARM64) CC='$(ARM64_CC) --sysroot=$(ARM64)/packages/root' \
	    CFLAGS='$(ARM64_CFLAGS)' WERROR=1 $(ARM64)/libgcscope.a $(ARM64)/libgcscope.so \
	    EMULATOR='env SLOWDOWN=5 $(QEMU) -cpu max,pauth-impdef=on -L $(ARM64)/packages/root' \
	    $(or $(SUITES:%=run/tests/libgc/%_test),$(COLLECTOR_SUITES:$(BUILD)/%=run/%))

$(ARM64)/packages/unpacked:
	tests/install/unpack-packages $(@D) arm64 '' libc6-dev libcmocka-dev systemtap-sdt-dev
	@touch $@

$(ARM64)/qemu/unpacked:
	tests/install/unpack-packages $(@D) $$(dpkg --print-architecture) -backports qemu-user
	@touch $@
