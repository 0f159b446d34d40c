# Splits a pull request's mutants over three machines. Copy to .github/workflows/ and replace OWNER.
name: Mutation testing

on:
  pull_request:
  merge_group: # a merge queue waits for each required check

permissions:
  contents: read

concurrency:
  group: fang-${{ github.ref }}
  cancel-in-progress: true

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v6
      # Install here whatever your tests need.
      - uses: OWNER/fang@v0.1.0
        with:
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          json: fang-shard-${{ matrix.shard }}.json
          args: --advisory # only the whole is gated
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: fang-shard-${{ matrix.shard }}
          path: fang-shard-${{ matrix.shard }}.json
          overwrite: true

  fang:
    needs: shard
    # A skipped job would satisfy a required check, so this runs, and fails, after a failed shard.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@v6 # for the gates in the base branch's config
      - uses: actions/download-artifact@v8
        with:
          pattern: fang-shard-*
          merge-multiple: true
      - uses: OWNER/fang@v0.1.0
        with:
          merge: fang-shard-*.json
          min-score: 80
          comment: true
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: fang
          path: |
            fang-report.html
            fang-badge.svg
            fang-comment.md
          overwrite: true
