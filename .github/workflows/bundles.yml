name: Bundles

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, program: dist/UroCall/urocall }
          - { os: windows-latest, program: dist/windows/UroCall/urocall-cli.exe }
          - { os: macos-latest, program: dist/UroCall.app/Contents/MacOS/urocall }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      PYTHONPATH: ${{ github.workspace }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sh packaging/system-packages.sh bundle
      - if: runner.os == 'macOS'
        run: brew install libomp
      - if: runner.os == 'Windows'
        run: choco install nsis --no-progress
      - run: pip install . pyinstaller pillow
      - run: python packaging/bundle.py
      - if: runner.os == 'Windows'
        run: '"/c/Program Files (x86)/NSIS/makensis" packaging/windows/installer.nsi'
      - run: ${{ matrix.program }} self-test
      - run: ${{ matrix.program }} train resources/examples/cohorts/cfdna --set repeats=1 --out trained.urocall
      - uses: actions/upload-artifact@v4
        with:
          name: UroCall-${{ runner.os }}
          path: dist/UroCall-*
