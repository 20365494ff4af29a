# The programs of tests/process/embedding.test.mjs, and the C tests under the sanitizers.
EMBEDDING := tests/c/embedding
EMBEDDING_SHARED := $(wildcard $(EMBEDDING)/probe.[ch] tests/c/support/support.[ch]) include/playerthree.h
# Without -Bsymbolic, the tests' `error` would be the C library's function.
PLUGIN := -shared -fPIC -Wl,-Bsymbolic

.PHONY: embedding memcheck

embedding: $(addprefix $(C_OUT)/embedding_,handlers no_handlers callers reload fork address_space starved shared.so static.so)
embedding: $(addprefix $(C_OUT)/embedding_,crowd fake_proc.so host_fork host_threads lifetimes valgrind warm_up)

$(C_OUT)/embedding_%: $(EMBEDDING)/%.c $(EMBEDDING_SHARED) | rust
	$(COMPILE_C) $(LINK_SHARED) -lpthread -lm

$(C_OUT)/embedding_callers: tests/c/support/arena.c tests/c/support/arena.h

$(addprefix $(C_OUT)/embedding_,host_fork host_threads lifetimes): tests/c/support/arena.c tests/c/support/arena.h $(wildcard $(EMBEDDING)/arena_host.[ch])

$(C_OUT)/embedding_fake_proc.so: $(EMBEDDING)/fake_proc.c
	$(COMPILE_C) -shared -fPIC

# It must not link the library, which could then never be unloaded.
$(C_OUT)/embedding_reload: $(EMBEDDING)/reload.c tests/c/support/thread_count.h
	$(COMPILE_C) -ldl

$(C_OUT)/embedding_shared.so: $(EMBEDDING)/plugin.c $(EMBEDDING_SHARED) | rust
	$(COMPILE_C) $(PLUGIN) $(LINK_SHARED)

$(C_OUT)/embedding_static.so: $(EMBEDDING)/plugin.c $(EMBEDDING_SHARED) rust
	$(COMPILE_C) $(PLUGIN) -s $(LINK_STATIC)

# The library is not instrumented, but it uses ASan's allocator and memcpy, so its leaks and bad frees show too.
$(C_OUT)/api_test_asan: $(API_TEST_SOURCES) | rust
	$(COMPILE_C) $(SANITIZE) $(LINK_SHARED) -lm

memcheck: $(C_OUT)/api_test_asan memcheck-released
	ASAN_OPTIONS=detect_leaks=1 $<
