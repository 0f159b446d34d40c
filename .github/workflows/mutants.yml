# The pull request's own fang, built by the action, tests the Rust lines that the pull request changes.
name: Mutants

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: mutants-${{ github.ref }}
  cancel-in-progress: true

jobs:
  fang:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: ./
        with:
          paths: src
          sample: 30
          budget: 40m
          min-score: 80
          args: --advisory --exclude '*.py'
          comment: true
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: fang
          path: |
            fang-report.html
            fang-badge.svg
            fang-comment.md
