# Builds and tests a wheel and an archive of the command on each platform. A tag also makes a draft release of them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 150
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      # The tests read their own files as UTF-8.
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Test the crates
        run: |
          cargo test --locked
          cargo clean
      - run: .ci/package
      - name: Try the archive
        run: |
          python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1], "unpacked")' "$(find dist -name '*.zip' -o -name '*.tar.gz')"
          .ci/try-install "$PWD"/unpacked/*/jerga*
      - name: Install the wheel and test it
        run: |
          python -m venv .venv/wheel
          PATH="$PWD/.venv/wheel/bin:$PWD/.venv/wheel/Scripts:$PATH"
          python -m pip install --no-index dist/*.whl
          .ci/try-install "$(command -v jerga)" "$(command -v python)"
          python -m pip install --requirement python/requirements-portable.txt
          python -m pytest python/tests/test_{answers,commands,files,tagger}.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum jerga-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes jerga-* SHA256SUMS
