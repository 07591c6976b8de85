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
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          # A Linux binary may need the glibc that it was built with, so this is older than the runner's.
          manylinux: "2_28"
          args: --release --strip --out dist
      - name: Install the wheel, check its version against the tag, and run every suite
        run: |
          python -m pip install --no-index dist/*.whl
          cd "$RUNNER_TEMP"
          test "$(wirefault --version)" = "wirefault ${GITHUB_REF_NAME#v}"
          wirefault demo
      # The action and `package.metadata.binstall` in Cargo.toml rely on this name and layout.
      - name: Pack the wheel's binary as an archive
        run: |
          python -m zipfile --extract dist/*.whl wheel
          mv wheel/*.data/scripts staged
          chmod +x staged/*
          cp LICENSE README.md staged
          cd staged
          tar -czf "../dist/wirefault-$TARGET.tar.gz" -- *
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Publish the archives and wheels with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum wirefault-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes wirefault-* SHA256SUMS

  # To turn this on, make this workflow a trusted publisher on PyPI and set the repository's variable.
  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
          path: dist
      - name: Keep only the wheels
        run: rm dist/*.tar.gz
      - uses: pypa/gh-action-pypi-publish@release/v1
