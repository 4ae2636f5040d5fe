DEBIAN_LINT += eslint node-typescript

# A document's scripts are joined into one, with the script that starts it last. The report has
# every file in assets/. The explorer has the shared ones, and those in assets/explorer/.
WEB := viewer/web/assets
WEB_BUNDLES := $(BUILD)/viewer/web/bundles/
SHARED_SCRIPTS := $(addprefix $(WEB)/,base.js prose.js table.js findings.js)
scripts_in = $(SHARED_SCRIPTS) $(filter-out $(SHARED_SCRIPTS) $(1)/$(2),$(sort $(wildcard $(1)/*.js))) \
             $(1)/$(2)
REPORT_STYLES := $(WEB)/page.css $(filter-out $(WEB)/page.css,$(sort $(wildcard $(WEB)/*.css)))

$(WEB_BUNDLES)report.js: $(call scripts_in,$(WEB),report.js)
$(WEB_BUNDLES)report.css: $(REPORT_STYLES)
$(WEB_BUNDLES)explorer.js: $(call scripts_in,$(WEB)/explorer,main.js)
$(WEB_BUNDLES)explorer.css: $(REPORT_STYLES) $(WEB)/explorer/explorer.css
WEB_BUNDLE_FILES := $(addprefix $(WEB_BUNDLES),report.js report.css explorer.js explorer.css)
$(WEB_BUNDLE_FILES):
	@mkdir -p $(@D)
	cat $^ >$@

$(BUILD)/viewer/web/page.o: $(WEB_BUNDLE_FILES)
$(BUILD)/viewer/web/page.o $(BUILD)/tidy/viewer/web/page.ok: \
    private OWN_CPPFLAGS += -DBUNDLES='"$(WEB_BUNDLES)"'

# A document's scripts share one scope, so it is the type checker that knows which names exist.
.PHONY: lint-page
run-lint: lint-page
lint-page:
	NODE_PATH=/usr/share/nodejs eslint --format unix viewer/web/assets
	tsc -p viewer/web
	tsc -p viewer/web/tsconfig.explorer.json
