# The program whose GC logs the end-to-end tests read.

GCLOG_TESTS := $(BUILD)/tests/support/gclog

$(GCLOG_TESTS)/Troubles.class: tests/support/gclog/Troubles.java
	javac --release 8 -Xlint:all,-options -Werror -d $(@D) $<

test-programs: $(GCLOG_TESTS)/Troubles.class

# Gives each collector of each JDK in JDKS trouble, and follows the doctor's advice.
.PHONY: matrix-advice
matrix-advice: $(BUILD)/gcscope $(GCLOG_TESTS)/Troubles.class
	@BUILD='$(abspath $(BUILD))' tests/support/gclog/follow.py $(JDKS)
