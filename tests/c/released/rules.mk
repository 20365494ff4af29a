# Each release's C API tests, compiled against that release's header and run on today's shared library.
RELEASED := tests/c/released
RELEASES := $(patsubst $(RELEASED)/%/include,%,$(wildcard $(RELEASED)/*/include))
# STRICT is left out, so that today's header is not on the include path.
COMPILE_RELEASED = mkdir -p $(@D) && $(CC) -std=c11 $(CFLAGS) -Wall -Wextra -Wpedantic -Werror \
	-I$(RELEASED)/$*/include -o $@ $(wildcard $(addprefix $(RELEASED)/$*/tests/c/,*.c support/*.c api/*.c)) $(LINK_SHARED) -lm

.PHONY: test-released memcheck-released

$(RELEASES:%=$(C_OUT)/released_%): $(C_OUT)/released_%: rust
	$(COMPILE_RELEASED)

$(RELEASES:%=$(C_OUT)/released_%_asan): $(C_OUT)/released_%_asan: rust
	$(COMPILE_RELEASED) $(SANITIZE)

# The programs run in their release's folder, where they find its manifests.
test-released: $(RELEASES:%=$(C_OUT)/released_%)
	for release in $(RELEASES); do \
		(cd $(RELEASED)/$$release && "$(abspath $(C_OUT))/released_$$release") || exit 1; done

memcheck-released: $(RELEASES:%=$(C_OUT)/released_%_asan)
	for release in $(RELEASES); do \
		(cd $(RELEASED)/$$release && ASAN_OPTIONS=detect_leaks=1 "$(abspath $(C_OUT))/released_$${release}_asan") || exit 1; done
