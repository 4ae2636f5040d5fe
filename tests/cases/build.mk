# `make cases` scores the doctor on programs that re-create public bug reports: see README.md here.

CASES_DUMPS ?= $(BUILD)/cases

.PHONY: cases
cases: $(BUILD)/gcscope
	@python3 -B tests/cases/runner/run.py --gcscope $< --dumps '$(CASES_DUMPS)' \
	    --cache $(BUILD)/cases-cache --dotnet '$(DOTNET_SDK)' \
	    $(if $(CASES_FROM),--from '$(CASES_FROM)') $(if $(VERBOSE),--verbose) $(CASES)
