# Builds the C archive and the npm packages for every platform. A tag such as v0.1.0 also attaches
# them to a draft release. Nothing is published to a registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST_VERSION: "1.95.0"
  MACOSX_DEPLOYMENT_TARGET: "11.0"

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own architecture, so that it can be run there.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, addon: libplayerthree_node.so }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, addon: libplayerthree_node.so }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, addon: libplayerthree_node.so }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, addon: libplayerthree_node.so }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, addon: libplayerthree_node.dylib }
          - { target: aarch64-apple-darwin, runner: macos-15, addon: libplayerthree_node.dylib }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, addon: playerthree_node.dll }
    env:
      TARGET: ${{ matrix.target }}
      ADDON: target/release/${{ matrix.addon }}
    steps:
      - name: Keep line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false

      - name: Install make
        if: runner.os == 'Windows'
        run: choco install make --no-progress
      - name: Build
        if: runner.os != 'Linux'
        run: |
          rustup toolchain install "$RUST_VERSION-$TARGET" --profile minimal --no-self-update
          RUSTUP_TOOLCHAIN="$RUST_VERSION-$TARGET" .github/build.sh
      # The container's glibc is the oldest that users may have. Node 20 needs the same.
      - name: Build with glibc 2.28
        if: endsWith(matrix.target, 'linux-gnu')
        run: |
          rustup toolchain install "$RUST_VERSION" --profile minimal --no-self-update
          docker run --rm --volume "$PWD:/src" --volume "$(rustc "+$RUST_VERSION" --print sysroot):/rust:ro" --workdir /src \
            "quay.io/pypa/manylinux_2_28_$(uname -m)" bash -c 'PATH=/rust/bin:$PATH .github/build.sh'
          sudo chown -R "$(id -u)" target
          .github/check-glibc.sh 2.28 target/release/libplayerthree.so target/release/playerthree "$ADDON"
      # Not a job container: actions do not run in Alpine on arm64.
      - name: Build in Alpine
        if: endsWith(matrix.target, 'musl')
        run: |
          docker run --rm --volume "$PWD:/src" --workdir /src "rust:$RUST_VERSION-alpine" \
            sh -c 'apk add bash build-base cmake coreutils findutils tar && .github/build.sh'
          sudo chown -R "$(id -u)" target

      - name: Pack the addon
        run: |
          node node/scripts/platform-package.mjs "$TARGET" "$ADDON" target/npm
          npm pack ./target/npm --pack-destination target/dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/dist/*
          if-no-files-found: error

  npm:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Check that the tag and the packages agree on the version
        if: github.ref_type == 'tag'
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -Fx "version = \"$version\"" Cargo.toml
          test "$(jq -r .version node/package.json)" = "$version"
      - name: Pack the main package
        run: |
          npm ci --no-audit --no-fund
          mkdir -p target/dist
          npm pack -w node --pack-destination "$PWD/target/dist"
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: target/dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [build, npm]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz *.tgz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*.tar.gz ./*.tgz SHA256SUMS
