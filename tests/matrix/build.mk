# `make matrix` builds the collector, the workloads and the model-based test with each compiler and
# level, and runs them under stress and the verifier. `make matrix-clang-O3` does one build.

MATRIX := $(foreach compiler,gcc clang,$(addprefix matrix-$(compiler)-,O0 O2 O3 asan))
matrix_part = $(word $(1),$(subst -, ,$*))

.PHONY: matrix $(MATRIX) check-under-stress
matrix: $(MATRIX)

# With fake stacks on, ASan keeps local variables away from the real stack.
$(MATRIX): matrix-%:
	@+ASAN_OPTIONS=detect_stack_use_after_return=1 $(SUBMAKE) -s BUILD=$(BUILD)/matrix/$* \
	    CC=$(call matrix_part,1) $(if $(filter %-asan,$*),SANITIZE=1 CFLAGS='-O1 -g',\
	    CFLAGS='-$(call matrix_part,2) -g') check-under-stress
	@echo "ok     $@"

check-under-stress: workloads run/tests/libgc/model_test
	BUILD=$(BUILD) tests/bench/workloads/check 8 GCS_VERIFY=1 GCS_STRESS=3001
	BUILD=$(BUILD) tests/bench/workloads/check 8 GCS_STRESS=499 GCS_MODE=server
	BUILD=$(BUILD) tests/bench/workloads/check 4 GCS_VERIFY=1
