# Gates a pull request in one job. Copy to .github/workflows/ and replace OWNER.
name: Mutation testing

on:
  pull_request:
  merge_group: # a merge queue waits for each required check

permissions:
  contents: read
  pull-requests: write # for the comment

concurrency:
  group: fang-${{ github.ref }}
  cancel-in-progress: true

jobs:
  fang:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      # Install here whatever your tests need.
      - uses: OWNER/fang@v0.1.0
        with:
          min-score: 80
          budget: 10m
          args: --min-mutants 5
          comment: true
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: fang
          path: |
            fang-report.html
            fang-badge.svg
            fang-comment.md
