# A tag such as v0.2.0 makes a draft release of the npm package and the Python wheels, with which
# users need no compiler.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  tests:
    uses: ./.github/workflows/ci.yml

  npm:
    name: The npm package
    runs-on: ubuntu-24.04
    # The images' decoder is then the version that the tests ran on.
    container: node:20-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: test "v$(node -p "require('./package.json').version")" = "$GITHUB_REF_NAME"
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: isobit-*.tgz
          if-no-files-found: error

  headers:
    name: Headers for the wheels' decoders
    runs-on: ubuntu-24.04
    steps:
      - run: sudo apt-get update && sudo apt-get install -y libstb-dev libminiaudio-dev
      - run: mkdir headers && cp /usr/include/stb/stb_image.h /usr/include/miniaudio.h headers
      - uses: actions/upload-artifact@v4
        with:
          name: headers
          path: headers
          if-no-files-found: error

  wheels:
    needs: headers
    name: Wheels on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: headers
          path: build/include
      # pyproject.toml says which wheels to build, and how to test each.
      - run: pipx run 'cibuildwheel>=3,<4' --output-dir wheels
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: wheels/*.whl
          if-no-files-found: error

  draft:
    name: The draft release
    needs: [tests, npm, wheels]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: '!headers'
          path: files
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" files/* --draft --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
