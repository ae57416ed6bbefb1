name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  all:
    name: All tests and linters
    runs-on: ubuntu-24.04
    # The layout that clang-format asks for depends on its version.
    container: node:20-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  arm:
    name: Linux on ARM
    runs-on: ubuntu-24.04-arm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm test -- native wasm

  macos:
    name: macOS on ARM
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: '3.11'
      - run: npm test -- native
      - run: build/native/isobit selftest --threads 0

  windows:
    name: Windows, with the runner's MinGW-w64
    runs-on: windows-2025
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: cmake --preset native -DCMAKE_C_COMPILER=gcc
      - run: cmake --build build/native
      - run: ctest --test-dir build/native --output-on-failure --no-tests=error
      - name: The command, on paths that are not ASCII
        run: |
          cp -r models/fashion 'modèle 模型'
          build/native/isobit selftest --threads 0
          build/native/isobit record 'modèle 模型\model.tflite' -o 'запись.record'
          build/native/isobit verify 'запись.record'
