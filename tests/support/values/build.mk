# `make test` checks `inspect` against the JDK on PATH. `make java-values JDKS='DIR DIR...'` checks
# it against each of those JDKs, such as 8, 21 and 25.

.PHONY: java-values
java-values: $(BUILD)/gcscope
	@[ -n '$(JDKS)' ] || { echo "Name the JDKs' folders, as in JDKS=/opt/jdk8." >&2 && false; }
	@set -e; for jdk in $(JDKS); do "$$jdk/bin/java" -version; \
	    PATH="$$jdk/bin:$$PATH" BUILD='$(abspath $(BUILD))' bats tests/e2e/inspect.bats; done

# `make node-values NODES='DIR DIR...'` does the same for releases of Node, with three seeds each.
.PHONY: node-values
node-values: $(BUILD)/gcscope
	@[ -n '$(NODES)' ] || { echo "Name the folders of Node, as in NODES=/opt/node26." >&2 && false; }
	@set -e; for node in $(NODES); do "$$node/bin/node" --version; for seed in 1 2 3; do \
	    PATH="$$node/bin:$$PATH" SEED=$$seed BUILD='$(abspath $(BUILD))' \
	    bats tests/e2e/values_node.bats; done; done
