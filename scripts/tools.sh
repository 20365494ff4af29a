# Finds or installs the tools that only tests and the engine's build need. Source it with $root set.

# engine.wasm is reproducible with exactly these.
WASM_RUST_VERSION=1.96.0
WASM_CLANG_PACKAGES=(clang-19 lld-19 llvm-19)

ACTIONLINT_VERSION=1.7.12
DOTNET_VERSION=8.0.408
MONO_VERSION=6.12.0.199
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

need_mingw_and_wine() {
  hash x86_64-w64-mingw32-g++-posix wine wineserver 2>/dev/null ||
    install_system_packages gcc-mingw-w64-x86-64 g++-mingw-w64-x86-64 wine wine64
}

need_arm64_gcc_and_qemu() {
  hash aarch64-linux-gnu-g++ qemu-aarch64 2>/dev/null ||
    install_system_packages gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
}

# Puts a pinned package of conda-forge on PATH, installing it under .tools. Without conda, the user's own PROGRAM serves.
# Usage: need_from_conda PROGRAM PACKAGE VERSION FOLDER_OF_PROGRAM
need_from_conda() {
  local prefix=$root/.tools/$1-$3
  PATH=$prefix/$4:$PATH
  [ -e "$prefix/.complete" ] && return
  if find_conda >/dev/null; then
    begin_install "$2 $3" "$prefix"
    conda_forge create "$prefix" "$2=$3" >&2 || return
    touch "$prefix/.complete"
  elif ! hash "$1" 2>/dev/null; then
    echo "Install $2 $3, or put micromamba, mamba or conda on PATH, then try again." >&2
    exit 1
  fi
}

need_dotnet() {
  need_from_conda dotnet dotnet-sdk "$DOTNET_VERSION" lib/dotnet
  # The last setting saves needing ICU.
  export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false \
    DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
}

need_mono() { need_from_conda mono mono "$MONO_VERSION" bin; }

# Installs the pinned Rust in $1, apart from the user's own. $2 is one more package for conda, and the rest are
# rustup's options for the same.
need_pinned_rust() {
  [ -e "$1/.complete" ] && return
  begin_install "Rust $WASM_RUST_VERSION with $2" "$1"
  if find_conda >/dev/null; then
    conda_forge create "$1" "rust=$WASM_RUST_VERSION" "$2=$WASM_RUST_VERSION" >&2
  else
    local -x RUSTUP_HOME=$1-rustup
    rustup toolchain install "$WASM_RUST_VERSION" --no-self-update --profile minimal "${@:3}" >&2
    ln -s "$(rustc "+$WASM_RUST_VERSION" --print sysroot)" "$1"
  fi
  touch "$1/.complete"
}

need_wasm_rust() {
  need_pinned_rust "$root/.tools/rust-$WASM_RUST_VERSION" rust-std-wasm32-unknown-unknown \
    --component clippy --target wasm32-unknown-unknown
}

# Sets $cross_rust to a Rust with the standard library's source. Beside the one for wasm32, that source's path
# would end up in engine.wasm.
need_cross_rust() {
  cross_rust=$root/.tools/cross-rust-$WASM_RUST_VERSION
  need_pinned_rust "$cross_rust" rust-src --component rust-src
}

wasm_cargo() {
  # Cargo would prefer the subcommands of the user's own Rust, unless its folder comes later in PATH.
  PATH=$root/.tools/rust-$WASM_RUST_VERSION/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin cargo "$@"
}
