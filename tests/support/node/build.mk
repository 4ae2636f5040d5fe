# `make node-matrix NODES='DIR...'` runs the suites about Node on the `node` in each of those folders.

.PHONY: node-matrix
node-matrix: $(BUILD)/gcscope
	@for folder in $(NODES); do \
	    PATH=$$folder:$$PATH BUILD=$(abspath $(BUILD)) bats tests/e2e/node_*.bats || exit; done
