# Everything builds in the release profile and as one workspace, so that wasmtime is compiled once.
CARGO_FLAGS := --release --workspace --locked
OUT := target/release
C_OUT := target/c
ENGINE := core/src/sandbox/js/engine.wasm

CFLAGS ?= -O2 -g
STRICT := -Wall -Wextra -Wpedantic -Werror -Iinclude
LINK_SHARED := -L$(OUT) -lplayerthree -Wl,-rpath,'$$ORIGIN/../release'
LINK_STATIC := $(OUT)/libplayerthree.a -lpthread -ldl -lm
COMPILE_C = mkdir -p $(@D) && $(CC) -std=c11 $(CFLAGS) $(STRICT) -o $@ $(filter %.c,$^)

.PHONY: build demo demo-node test lint bench header engine check-engine rust node programs postgres clean
.NOTPARALLEL:

build: node

rust:
	cargo build $(CARGO_FLAGS)
	scripts/localise.sh $(OUT)/deps/libplayerthree.a $(OUT)/libplayerthree.a
	ln -sf libplayerthree.so $(OUT)/libplayerthree.so.0

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

node: rust node_modules/.package-lock.json
	install -m 644 $(OUT)/libplayerthree_node.so node/playerthree.node
	npm run --silent build

# `make demo ARGS="my-policy.js"` plays your own policy.
demo: $(C_OUT)/rush
	@$(C_OUT)/rush $(ARGS)

demo-node: node
	@node examples/typescript/dist/main.js $(ARGS)

$(C_OUT)/rush: $(wildcard examples/c/*.[ch]) include/playerthree.h | rust
	$(COMPILE_C) -DEXAMPLES='"$(CURDIR)/examples"' $(LINK_SHARED)

$(C_OUT)/api_test: $(wildcard tests/c/api/*.[ch] tests/c/support.[ch] tests/c/arena.[ch]) include/playerthree.h rust
	$(COMPILE_C) $(LINK_STATIC)

$(C_OUT)/%: tests/c/%.c $(wildcard tests/c/support.[ch]) include/playerthree.h | rust
	$(COMPILE_C) $(LINK_SHARED)

$(C_OUT)/scenario $(C_OUT)/bench_mcp: tests/c/arena.c tests/c/arena.h

$(C_OUT)/server: $(wildcard tests/c/arena.[ch] tests/c/list_store.[ch])

$(C_OUT)/bench_host: tests/c/arena.c tests/c/arena.h $(filter-out %/main.c %/agent.c,$(wildcard examples/c/*.[ch]))

programs: build $(addprefix $(C_OUT)/,rush api_test driver scenario server)

postgres:
	bash -c ". scripts/tools.sh && need_postgres"

test: node_modules/.package-lock.json postgres
	cargo test $(CARGO_FLAGS)
	$(MAKE) --no-print-directory programs
	scripts/build-policies.sh target/policies
	$(CXX) -std=c++17 $(STRICT) -fsyntax-only -x c++ include/playerthree.h
	$(C_OUT)/api_test
	npx tsc -p node/test/types
	node --test node/test/*.test.mjs tests/*.test.mjs

lint: node $(addprefix $(C_OUT)/,bench bench_host bench_mcp)
	cargo fmt --all --check
	rustfmt --edition 2024 --check core/guest/src/lib.rs examples/policies/rust/src/lib.rs
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	core/guest/build.sh --lint
	npm run --silent lint

# `make bench ARGS=scan` times only the rows with that in their name.
bench: node $(addprefix $(C_OUT)/,bench bench_host bench_mcp server) postgres
	node tests/bench/policies.mjs $(ARGS)
	node tests/bench/host.mjs $(ARGS)
	node tests/bench/library.mjs $(ARGS)
	node tests/bench/mcp.mjs $(ARGS)

header:
	P3_WRITE_HEADER=1 cargo test $(CARGO_FLAGS) --test header

engine: rust
	core/guest/build.sh $(ENGINE)

check-engine: rust
	core/guest/build.sh target/engine.wasm
	@cmp -s target/engine.wasm $(ENGINE) || { echo '$(ENGINE) does not match its sources: run `make engine`'; exit 1; }

clean:
	rm -rf target .tools node_modules node/dist node/playerthree.node examples/typescript/dist
