name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # The container's C library is older than the runner's, so the program starts on older systems too.
          - { runner: ubuntu-24.04, container: "rust:1.95-bookworm", target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm", target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - run: git config --global core.autocrlf false
      - if: matrix.container
        run: apt-get update && apt-get install --yes jq npm python3-venv
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 build --locked --release
      - run: target/release/quorate demo --json | jq --exit-status '.nodes | length > 0'
      - if: runner.os == 'Linux'
        run: python3 tests/packages.py target/release/quorate
      - run: python3 release/pack.py platform target/release/quorate${{ runner.os == 'Windows' && '.exe' || '' }} ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: target/dist
      - run: python3 release/pack.py finish "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes target/dist/*
