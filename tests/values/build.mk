# `make test` checks `inspect` against the JDK on PATH. `make java-values JDKS='DIR DIR...'` checks
# it against each of those JDKs, such as 8, 21 and 25.

.PHONY: java-values
java-values: $(BUILD)/gcscope
	@[ -n '$(JDKS)' ] || { echo "Name the JDKs' folders, as in JDKS=/opt/jdk8." >&2 && false; }
	@set -e; for jdk in $(JDKS); do "$$jdk/bin/java" -version; \
	    PATH="$$jdk/bin:$$PATH" BUILD='$(abspath $(BUILD))' bats tests/e2e/inspect.bats; done
