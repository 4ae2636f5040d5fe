DEBIAN_LINT += eslint node-typescript

$(BUILD)/viewer/web/page.o: $(wildcard viewer/web/assets/*)

# The scripts share one scope, so it is the type checker that knows which names exist.
.PHONY: lint-page
run-lint: lint-page
lint-page:
	NODE_PATH=/usr/share/nodejs eslint --format unix viewer/web/assets
	tsc -p viewer/web
