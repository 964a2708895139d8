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
      NAME: quorate-${{ matrix.target }}
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - run: git config --global core.autocrlf false
      - if: matrix.container
        run: apt-get update && apt-get install --yes jq
      - uses: actions/checkout@v4
      - run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --path . --no-track --root "$NAME"
      - name: Run it, and pack it with its manual and completions
        run: |
          cp README.md LICENSE "$NAME"
          cd "$NAME"
          bin/quorate demo --json | jq --exit-status '.nodes | length > 0'
          bin/quorate man > quorate.1
          for shell in bash zsh fish powershell; do bin/quorate completions "$shell" > "completions.$shell"; done
          cd .. && tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: ${{ env.NAME }}.tar.gz

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum ./*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*.tar.gz SHA256SUMS
