# Everything but a first demo builds in the release profile and as one workspace, so that wasmtime is compiled once.
CARGO_FLAGS := --release --workspace --locked
# The libraries and programs end up in OUT, wherever cargo builds them.
OUT := target/release
CARGO_OUT := $(or $(CARGO_TARGET_DIR),target)/release
C_OUT := target/c
ENGINE := core/src/sandbox/js/engine.wasm
BUNDLER := core/src/sandbox/bundler/bundler

# `make install FEATURES=` leaves out both, and `FEATURES=mcp` one. The Node addon always has both.
FEATURES := mcp postgres
ifeq ($(sort $(FEATURES)),mcp postgres)
BUILD_FLAGS := $(CARGO_FLAGS)
else
BUILD_FLAGS := --release --locked -p playerthree -p playerthree-c --no-default-features \
	$(addprefix --features playerthree-c/,$(FEATURES))
endif

HOST := $(shell rustc --print host-tuple 2>/dev/null)
STATIC := $(if $(filter %-msvc,$(HOST)),playerthree.lib,libplayerthree.a)
# ffi-c/cmake/rust.cmake has the same flags, with their reasons.
HOST_FLAGS := $(if $(filter %-musl,$(HOST)),-Ctarget-feature=-crt-static,$(if $(findstring -windows-,$(HOST)),--cfg=windows_raw_dylib))
ifneq ($(HOST_FLAGS),)
override RUSTFLAGS := $(strip $(filter-out $(HOST_FLAGS),$(RUSTFLAGS)) $(HOST_FLAGS))
export RUSTFLAGS
endif

ARCHIVE_DIR ?= target/dist

CFLAGS ?= -O2 -g
STRICT := -Wall -Wextra -Wpedantic -Werror -Iinclude
LINK_SHARED := -L$(OUT) -lplayerthree -Wl,-rpath,'$$ORIGIN/../release'
LINK_STATIC := $(OUT)/libplayerthree.a -lpthread -ldl -lm
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
COMPILE_C = mkdir -p $(@D) && $(CC) -std=c11 $(CFLAGS) $(STRICT) -o $@ $(filter %.c,$^)
RUSH_GAME := $(wildcard examples/c/adapter.[ch] examples/c/rules.[ch])
CARDS_GAME := $(wildcard examples/cards/adapter.[ch] examples/cards/rules.[ch])
API_TEST_SOURCES := $(wildcard tests/c/api/*.[ch] tests/c/support/*.[ch]) $(CARDS_GAME) include/playerthree.h

.PHONY: build demo demo-node demo-csharp demo-library cards test lint bench header engine check-engine rust node programs postgres clean
.PHONY: install uninstall archive test-rebuilds cmake sdl2 skirmish soak lint-workflows bench-policies bench-guests extism
.PHONY: node-types check-node-types bundler check-bundler clippy lint-sources lint-programs lint-built test-computing test-clients
.PHONY: test-tools test-binaries test-policies
.NOTPARALLEL:

build: node

rust:
ifneq ($(BUILD_FLAGS),$(CARGO_FLAGS))
	@# This build has no command, and must not leave an older one to be installed.
	@rm -f $(OUT)/playerthree $(OUT)/playerthree.exe "$(CARGO_OUT)/playerthree" "$(CARGO_OUT)/playerthree.exe"
endif
	cargo build $(BUILD_FLAGS)
	@mkdir -p $(OUT)
	@[ "$(CARGO_OUT)" -ef $(OUT) ] || find "$(CARGO_OUT)/" -maxdepth 1 -type f \( -name '*playerthree*' -o -name 'wat2wasm*' -o -name race \) \
		! -name '*.d' ! -name '*.rlib' ! -name $(STATIC) -exec sh -c 'install "$$@" $(OUT)' sh {} +
	scripts/localise.sh "$(CARGO_OUT)/deps/$(STATIC)" $(OUT)/$(STATIC)
	$(if $(findstring -linux-,$(HOST)),ln -sf libplayerthree.so $(OUT)/libplayerthree.so.0)
	$(if $(findstring -apple-,$(HOST)),ln -sf libplayerthree.dylib $(OUT)/libplayerthree.0.dylib)
	@# Asks rustc which system libraries the static one needs. `cargo rustc` would build everything again.
	@echo 'extern crate playerthree;' | rustc - $(RUSTFLAGS) --crate-type staticlib -o $(OUT)/probe.a \
		--extern "playerthree=$(CARGO_OUT)/libplayerthree.rlib" -L "dependency=$(CARGO_OUT)/deps" \
		--print native-static-libs=$(OUT)/native-static-libs 2>$(OUT)/probe.log || { cat $(OUT)/probe.log >&2; exit 1; }
	@rm $(OUT)/probe.a $(OUT)/probe.log

# Takes PREFIX, libdir and DESTDIR. Under sudo it installs what `make rust` built, so root needs no Rust.
install: $(if $(SUDO_USER),,rust)
	@scripts/install.sh

uninstall:
	@scripts/install.sh --uninstall

archive: rust
	@scripts/archive.sh "$(ARCHIVE_DIR)"

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

node: rust node_modules/.package-lock.json
	install -m 644 $(OUT)/libplayerthree_node.so node/playerthree.node
	npm run --silent build

# `make demo ARGS="my-policy.js"` plays your own policy. Until the real library has been built, it makes do with one
# that builds in a third of the time.
demo: $(C_OUT)/$(if $(wildcard $(OUT)/$(STATIC)),rush,rush_demo)
	@$< $(ARGS)

DEMO_OUT := $(abspath $(CARGO_OUT)/../demo)
demo-library:
	cargo build --profile demo --locked -p playerthree-c --no-default-features --features mcp
	@ln -sf libplayerthree.so "$(DEMO_OUT)/libplayerthree.so.0"
	@ln -sf libplayerthree.dylib "$(DEMO_OUT)/libplayerthree.0.dylib"
	@echo 'This library is only lightly optimised. After `make rust`, the demo runs at full speed.' >&2

demo-csharp: rust
	scripts/csharp.sh build examples/csharp/Beacon
	@scripts/csharp.sh dotnet Beacon $(ARGS)

demo-node: node
	@node examples/typescript/dist/main.js $(ARGS)

# `make cards ARGS=agent` has you play against your LLM agent.
cards: $(C_OUT)/cards
	@$(C_OUT)/cards $(ARGS)

# `make skirmish ARGS=--agent` gives your LLM agent the gunner's seat.
skirmish: cmake sdl2
	cmake -S examples/skirmish -B target/skirmish -DPLAYERTHREE_CARGO_TARGET_DIR="$(abspath $(CARGO_OUT)/..)"
	cmake --build target/skirmish --parallel
	target/skirmish/skirmish $(ARGS)

$(C_OUT)/rush: $(wildcard examples/c/*.[ch]) include/playerthree.h | rust
	$(COMPILE_C) -DEXAMPLES='"$(CURDIR)/examples"' $(LINK_SHARED)

$(C_OUT)/rush_demo: $(wildcard examples/c/*.[ch]) include/playerthree.h | demo-library
	$(COMPILE_C) -DEXAMPLES='"$(CURDIR)/examples"' -L"$(DEMO_OUT)" -lplayerthree -Wl,-rpath,"$(DEMO_OUT)"

$(C_OUT)/cards: $(wildcard examples/cards/*.[ch]) include/playerthree.h | rust
	$(COMPILE_C) -DEXAMPLES='"$(CURDIR)/examples"' $(LINK_SHARED)

$(C_OUT)/api_test: $(API_TEST_SOURCES) rust
	$(COMPILE_C) $(LINK_STATIC)

$(C_OUT)/%: tests/c/drivers/%.c $(wildcard tests/c/support/support.[ch]) include/playerthree.h | rust
	$(COMPILE_C) $(LINK_SHARED)

$(C_OUT)/%: tests/c/bench/%.c $(wildcard tests/c/support/support.[ch]) include/playerthree.h | rust
	$(COMPILE_C) $(LINK_SHARED)

$(C_OUT)/scenario $(C_OUT)/bench_mcp: tests/c/support/arena.c tests/c/support/arena.h

$(C_OUT)/bench: $(wildcard tests/c/bench/bench_game.[ch] tests/c/bench/bench_recording.[ch])

$(C_OUT)/bench_frames: tests/c/support/arena.c tests/c/support/arena.h

$(C_OUT)/bench_extism: LINK_SHARED += -ldl

$(C_OUT)/bench_first: tests/c/bench/bench_first.c include/playerthree.h
	$(COMPILE_C) -ldl

$(C_OUT)/server: $(wildcard tests/c/support/arena.[ch] tests/c/support/list_store.[ch])

$(C_OUT)/bench_host: tests/c/support/arena.c tests/c/support/arena.h $(RUSH_GAME)

$(C_OUT)/replays $(C_OUT)/saves $(C_OUT)/bench_series: $(RUSH_GAME)

include tests/c/embedding/rules.mk
include tests/c/released/rules.mk
include tests/platforms/rules.mk

programs: build $(addprefix $(C_OUT)/,rush cards api_test driver replays saves scenario server) embedding

postgres:
	bash -c ". scripts/tools.sh && need_postgres"

cmake:
	bash -c ". scripts/tools.sh && need_cmake"

sdl2:
	bash -c ". scripts/tools.sh && need_sdl2"

extism:
	bash -c 'root=$$PWD && . scripts/tools.sh && need_extism'

# Node's tests leave a core idle. It takes those that only compute, and any targets that CI names, which must not
# change what the tests use.
COMPUTING_TESTS := $(patsubst %,tests/compiler/%.test.mjs,cases generated json passes whole-numbers) \
	tests/examples/csharp.test.mjs tests/sandbox/fuel.test.mjs tests/sandbox/snapshots.test.mjs
# These mostly wait for timers, so they run together.
WAITING_TESTS := $(patsubst %,tests/%.test.mjs,mcp/transport mcp/agents mcp/oauth mcp/altered library/postgres \
	library/postgres-setups examples/cards examples/page)
OTHER_TESTS := $(filter-out $(COMPUTING_TESTS) $(WAITING_TESTS),$(wildcard node/test/*/*.test.mjs tests/*/*.test.mjs))
MEANWHILE :=
test: test-tools test-binaries
	cargo test $(CARGO_FLAGS) & rust=$$!; \
		make --silent programs test-policies; status=$$?; wait $$rust && exit $$status
	$(CXX) -std=c++17 $(STRICT) -fsyntax-only -x c++ include/playerthree.h
	$(C_OUT)/api_test
	$(MAKE) --no-print-directory test-released
	npx tsc -p node/test/types
	nice -n 19 make --no-print-directory --old-file=rust --old-file=node $(MEANWHILE) test-computing & other=$$!; \
		node --test --test-concurrency=3 $(WAITING_TESTS) && node --test $(OTHER_TESTS); status=$$?; wait $$other && exit $$status

test-tools: node_modules/.package-lock.json postgres cmake sdl2
	bash -c 'root=$$PWD && . scripts/tools.sh && need_wasm_rust && need_wasm_clang && need_wasi_libc && need_wasi_libcxx'
	bash -c 'root=$$PWD && . scripts/tools.sh && need_valgrind && need_dotnet && need_mono'

test-policies: node_modules/.package-lock.json
	scripts/build-policies.sh target/policies

# The libraries and the Rust tests in one build, which keeps both cores busy to its end.
test-binaries:
	cargo build $(CARGO_FLAGS) --lib --bins --tests

# Its output comes in one piece, so that it does not mix with that of the other tests.
test-computing:
	@report=$$(node --test $(COMPUTING_TESTS)); status=$$?; printf '%s\n' "$$report"; exit $$status

# The routes that build from a git URL. They borrow this checkout's compiled dependencies.
test-rebuilds: node_modules/.package-lock.json cmake
	mkdir -p "$(CARGO_OUT)"
	CARGO_TARGET_DIR="$$(cd "$(CARGO_OUT)/.." && pwd)" node --test --test-concurrency=1 tests/packaging/slow/*.test.mjs

# Real agent clients, in a network of their own, against a mock model.
test-clients: node $(C_OUT)/server tests/mcp/clients/node_modules/.package-lock.json
	tests/mcp/clients/run.sh

tests/mcp/clients/node_modules/.package-lock.json: tests/mcp/clients/package-lock.json
	cd tests/mcp/clients && npm ci --no-audit --no-fund

lint-workflows:
	bash -c 'root=$$PWD && . scripts/tools.sh && need_actionlint && actionlint .github/workflows/*.yml'

clippy:
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings

lint: lint-sources lint-programs lint-built

# These need no build of the library, so CI runs them while it compiles.
lint-sources: lint-workflows bench-guests
	cargo fmt --all --check
	rustfmt --edition 2024 --check core/guest/src/lib.rs core/bundler/src/lib.rs core/bundler/js-sys/lib.rs \
		examples/policies/rust/src/lib.rs tests/cases/stock/rust/src/lib.rs
	core/guest/build.sh --lint
	core/bundler/build.sh --lint
	scripts/check-platforms.sh

# These change nothing that the tests use, so CI runs them beside the tests.
lint-programs: clippy node $(addprefix $(C_OUT)/,bench bench_extism bench_first bench_frames bench_host bench_limits bench_mcp bench_series soak)
	npm run --silent lint

# These run `cargo build`, which puts back the static library with Rust's symbols in it, so no test may run beside them.
lint-built: check-node-types
	tests/fuzz/build.sh --lint

# Compiles isolated-vm, against the headers of the installed Node if it has them.
tests/bench/node_modules/.package-lock.json: tests/bench/package-lock.json
	prefix=$$(node -p 'path.resolve(process.execPath, "../..")'); \
		[ ! -e "$$prefix/include/node/node.h" ] || export npm_config_nodedir="$${npm_config_nodedir:-$$prefix}"; \
		cd tests/bench && npm_config_build_from_source=true npm ci --no-audit --no-fund

bench-guests:
	scripts/build-bench-guests.sh target/bench

bench-policies: node tests/bench/node_modules/.package-lock.json extism bench-guests $(addprefix $(C_OUT)/,bench bench_extism bench_first)
	node tests/bench/policies.mjs "$(ARGS)"

# `make bench ARGS=scan` times only the rows with that in their name.
bench: bench-policies $(addprefix $(C_OUT)/,bench_frames bench_host bench_limits bench_mcp bench_series driver server) postgres
	node tests/bench/compute.mjs "$(ARGS)"
	node tests/bench/limits.mjs "$(ARGS)"
	node tests/bench/operations.mjs "$(ARGS)"
	node tests/bench/building.mjs "$(ARGS)"
	node tests/bench/host.mjs "$(ARGS)"
	node tests/bench/frames.mjs "$(ARGS)"
	node tests/bench/library.mjs "$(ARGS)"
	node tests/bench/history.mjs "$(ARGS)"
	node tests/bench/sharing.mjs "$(ARGS)"
	node tests/bench/mcp.mjs "$(ARGS)"
	node tests/bench/series.mjs "$(ARGS)"
	node tests/bench/ladder.mjs "$(ARGS)"

# `make soak ARGS=C` or `ARGS=Node` runs one of the two.
soak: node $(C_OUT)/soak
	node tests/process/soak.mjs $(ARGS)

header:
	P3_WRITE_HEADER=1 cargo test $(CARGO_FLAGS) --test declarations

node-types: node_modules/.package-lock.json
	node node/scripts/generate.mjs
	$(MAKE) --no-print-directory node

check-node-types: node_modules/.package-lock.json
	node node/scripts/generate.mjs --check

engine: rust
	core/guest/build.sh $(ENGINE)

check-engine: rust
	core/guest/build.sh target/engine.wasm
	@cmp -s target/engine.wasm $(ENGINE) || { echo '$(ENGINE) does not match its sources: run `make engine`'; exit 1; }

bundler:
	core/bundler/build.sh $(BUNDLER).wasm
	WORKSPACE=core/bundler TARGET=wasm32-unknown-unknown scripts/crate-notices.sh playerthree-bundler >$(BUNDLER).NOTICE
	@# oxc's crates come without a licence file.
	printf '\n======== The oxc crates\n\nCopyright (c) 2023-present Boshen, under the MIT licence above.\n' >>$(BUNDLER).NOTICE

check-bundler:
	core/bundler/build.sh target/bundler.wasm
	@cmp -s target/bundler.wasm $(BUNDLER).wasm || { echo '$(BUNDLER).wasm does not match its sources: run `make bundler`'; exit 1; }

clean:
	rm -rf target .tools node_modules node/dist node/playerthree.node examples/typescript/dist
