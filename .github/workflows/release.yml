name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

defaults:
  run:
    shell: bash

jobs:
  installs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup update stable
      - run: .ci/packages

  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64, exe: planish, driver: libplanish_opencl.so }
          - { os: macos-latest, name: macos-arm64, exe: planish, driver: libplanish_opencl.dylib }
          - { os: windows-latest, name: windows-x86_64, exe: planish.exe, driver: planish_opencl.dll }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable
      - name: Build the wheel, the command and the driver
        run: pip wheel --no-deps --wheel-dir dist --config-settings "maturin.build-args=--compatibility pypi" .
      - name: Make the archive
        env:
          FOLDER: planish-${{ matrix.name }}
        run: |
          mkdir -p "$FOLDER/completions"
          cp "target/release/${{ matrix.exe }}" "target/release/${{ matrix.driver }}" "$FOLDER"
          cp -r LICENSE README.md docs "$FOLDER"
          for shell in bash zsh fish powershell; do
            "$FOLDER/${{ matrix.exe }}" completions "$shell" > "$FOLDER/completions/planish.$shell"
          done
          tar -czf "dist/$FOLDER.tar.gz" "$FOLDER"
      - name: Run the main job from the wheel
        run: |
          pip install dist/*.whl
          planish example analognet2.json -o filter.json
          planish compile filter.json
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: [installs, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
