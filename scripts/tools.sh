# Finds or installs the tools that only tests and the engine's build need. Source it with $root set.

# engine.wasm is reproducible with exactly these.
WASM_RUST_VERSION=1.96.0
WASM_CLANG_PACKAGES=(clang-19 lld-19 llvm-19)

ACTIONLINT_VERSION=1.7.12
EXTISM_VERSION=1.41.0
PYTHON_MCP_VERSION=2.4.1

install_system_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "Install these with your system's package manager, then try again: $*" >&2
    exit 1
  fi
  echo "Installing system packages with apt-get: $*" >&2
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq >&2
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

find_conda() { type -P micromamba || type -P mamba || type -P conda; }

# Usage: conda_forge create|install PREFIX PACKAGE...
conda_forge() {
  "$(find_conda)" "$1" --yes --quiet --prefix "$2" --override-channels --channel conda-forge "${@:3}"
}

# Announces the tool $1, and clears what an interrupted install left in its folder $2.
begin_install() {
  echo "Installing $1 in .tools" >&2
  rm -rf "$2"
  mkdir -p "$root/.tools"
}

need_wasm_clang() {
  hash clang-19 wasm-ld-19 llvm-ar-19 2>/dev/null || install_system_packages "${WASM_CLANG_PACKAGES[@]}"
}

# The C library and the compiler's runtime for clang's wasm32-wasi target.
need_wasi_libc() {
  [ -e /usr/lib/wasm32-wasi/libc.a ] && [ -e "$(clang-19 --target=wasm32-wasi -print-libgcc-file-name)" ] ||
    install_system_packages wasi-libc libclang-rt-19-dev-wasm32
}

need_wasi_libcxx() {
  [ -e /usr/lib/wasm32-wasi/libc++.a ] || install_system_packages libc++-19-dev-wasm32 libc++abi-19-dev-wasm32
}

need_valgrind() {
  hash valgrind 2>/dev/null || install_system_packages valgrind
}

need_postgres() {
  { compgen -G '/usr/lib/postgresql/*/bin/initdb' || type -P initdb; } >/dev/null && hash openssl 2>/dev/null ||
    install_system_packages postgresql openssl
}

need_cmake() {
  hash cmake pkg-config 2>/dev/null || install_system_packages cmake pkg-config
}

need_sdl2() {
  pkg-config --exists sdl2 2>/dev/null || install_system_packages libsdl2-dev pkg-config
}

# Puts the pinned actionlint on PATH, installing it under .tools.
need_actionlint() {
  local prefix=$root/.tools/actionlint-$ACTIONLINT_VERSION
  PATH=$prefix/bin:$PATH
  [ -e "$prefix/.complete" ] && return
  begin_install "actionlint $ACTIONLINT_VERSION" "$prefix"
  if find_conda >/dev/null; then
    conda_forge create "$prefix" "actionlint=$ACTIONLINT_VERSION" >&2 || return
  elif hash go 2>/dev/null; then
    GOBIN=$prefix/bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$ACTIONLINT_VERSION" >&2 || return
  else
    echo "Installing actionlint needs micromamba, mamba, conda or go on PATH." >&2
    exit 1
  fi
  touch "$prefix/.complete"
}

# Links .tools/libextism.so to the pinned Extism, which its makers ship in a Python package.
need_extism() {
  local prefix=$root/.tools/extism-$EXTISM_VERSION
  if [ ! -e "$prefix/.complete" ]; then
    python3 -m pip --version >/dev/null 2>&1 || install_system_packages python3-pip
    begin_install "Extism $EXTISM_VERSION" "$prefix"
    python3 -m pip install --quiet --no-deps --only-binary :all: --target "$prefix" "extism-sys==$EXTISM_VERSION" >&2 || return
    touch "$prefix/.complete"
  fi
  ln -sf "extism-$EXTISM_VERSION/extism_sys/libextism_sys.so" "$root/.tools/libextism.so"
}

# Sets $python_mcp to a folder with the pinned Python SDK for MCP.
need_python_mcp() {
  python_mcp=$root/.tools/python-mcp-$PYTHON_MCP_VERSION
  [ -e "$python_mcp/.complete" ] && return
  python3 -m pip --version >/dev/null 2>&1 || install_system_packages python3-pip
  begin_install "the Python SDK for MCP $PYTHON_MCP_VERSION" "$python_mcp"
  python3 -m pip install --quiet --only-binary :all: --target "$python_mcp" "mcp==$PYTHON_MCP_VERSION" >&2 || return
  touch "$python_mcp/.complete"
}

need_network_namespaces() {
  hash unshare ip 2>/dev/null || install_system_packages util-linux iproute2
}

# Installs the pinned Rust with its wasm32 target under .tools, apart from the user's own Rust.
need_wasm_rust() {
  local prefix=$root/.tools/rust-$WASM_RUST_VERSION
  [ -e "$prefix/.complete" ] && return
  begin_install "Rust $WASM_RUST_VERSION for wasm32" "$prefix"
  if find_conda >/dev/null; then
    conda_forge create "$prefix" "rust=$WASM_RUST_VERSION" "rust-std-wasm32-unknown-unknown=$WASM_RUST_VERSION" >&2
  else
    local -x RUSTUP_HOME=$root/.tools/rustup
    rustup toolchain install "$WASM_RUST_VERSION" --no-self-update --profile minimal \
      --component clippy --target wasm32-unknown-unknown >&2
    ln -s "$(rustc "+$WASM_RUST_VERSION" --print sysroot)" "$prefix"
  fi
  touch "$prefix/.complete"
}

wasm_cargo() {
  # Cargo would prefer the subcommands of the user's own Rust, unless its folder comes later in PATH.
  PATH=$root/.tools/rust-$WASM_RUST_VERSION/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin cargo "$@"
}
