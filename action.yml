name: fang mutation testing
description: Shows which changed lines of Python, Rust, TypeScript and JavaScript the tests would not notice, and gates on it
branding:
  icon: crosshair
  color: red

inputs:
  path:
    description: The project folder
    default: .
  diff:
    description: The revision to compare with. By default, what the pull request or push started from
  paths:
    description: Files or folders to narrow the change to, one a line
  tests:
    description: Test files, folders or ids to run in place of the whole suite, one a line
  test-command:
    description: The command that runs the tests. By default it is detected
  sample:
    description: Test a random sample of this many mutants
  budget:
    description: Stop after this long, such as 10m, and score what has finished
  jobs:
    description: Mutants to test at once. By default, one for each core
  min-score:
    description: Fail when the score is below this percentage
  shard:
    description: Test only part K of N, written K/N
  merge:
    description: Run no test, but join and gate the shards' JSON reports that these globs match, one a line
  args:
    description: More flags for fang, quoted as in a shell. Nothing in them is expanded
  comment:
    description: Whether to keep one comment on the pull request up to date
    default: "false"
  token:
    description: The token for that comment
    default: ${{ github.token }}
  report:
    description: Where to write the HTML report
    default: fang-report.html
  badge:
    description: Where to write the SVG badge
    default: fang-badge.svg
  markdown:
    description: Where to write the Markdown report
    default: fang-comment.md
  json:
    description: Where to write the JSON report

outputs:
  score:
    description: The score in percent, or empty if there is none
    value: ${{ steps.run.outputs.score }}
  grade:
    description: A+, A, B, C, D or F, or empty if there is no score
    value: ${{ steps.run.outputs.grade }}
  survivors:
    description: The number of undetected mutants, or empty if there is no report
    value: ${{ steps.run.outputs.survivors }}
  lost-kills:
    description: The number of mutants that only the base's tests detected, or empty if there is no report
    value: ${{ steps.run.outputs.lost-kills }}
  exit-code:
    description: 0 if the gate passed, 1 if it failed, 2 if fang could not measure
    value: ${{ steps.run.outputs.exit-code || '2' }}

# Values reach the scripts through `env` only: inside `run` they would become shell source.
runs:
  using: composite
  steps:
    - name: Find or download fang
      id: find
      shell: bash
      env:
        FANG_ACTION_REPOSITORY: ${{ github.action_repository }}
        FANG_ACTION_REF: ${{ github.action_ref }}
      run: python3 -BE "$GITHUB_ACTION_PATH/.github/action/install.py"

    - name: Restore an earlier build of fang
      id: built
      if: steps.find.outputs.build-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.find.outputs.fang }}
        key: ${{ steps.find.outputs.build-key }}

    - name: Build fang
      if: steps.find.outputs.build-key != '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: python3 -BE "$GITHUB_ACTION_PATH/.github/action/build.py"

    - name: Save the build of fang
      if: steps.find.outputs.build-key != '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.find.outputs.fang }}
        key: ${{ steps.find.outputs.build-key }}

    - name: Name the caches
      id: caches
      if: inputs.merge == ''
      shell: bash
      env:
        FANG_ACTION_PATH: ${{ inputs.path }}
        FANG_ACTION_SHARD: ${{ inputs.shard }}
        FANG_ACTION_MATRIX: ${{ toJSON(matrix) }}
      run: python3 -BE "$GITHUB_ACTION_PATH/.github/action/caches.py"

    - name: Restore verdicts
      if: steps.caches.outputs.verdicts-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.caches.outputs.verdicts-path }}
        key: ${{ steps.caches.outputs.verdicts-key }}
        restore-keys: ${{ steps.caches.outputs.verdicts-fallbacks }}

    - name: Restore Rust builds
      id: builds
      if: steps.caches.outputs.builds-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.caches.outputs.builds-path }}
        key: ${{ steps.caches.outputs.builds-key }}

    - name: Run fang
      id: run
      shell: bash
      env:
        FANG_ACTION_BINARY: ${{ steps.find.outputs.fang }}
        FANG_ACTION_PATH: ${{ inputs.path }}
        FANG_ACTION_DIFF: ${{ inputs.diff }}
        FANG_ACTION_PATHS: ${{ inputs.paths }}
        FANG_ACTION_TESTS: ${{ inputs.tests }}
        FANG_ACTION_TEST_COMMAND: ${{ inputs.test-command }}
        FANG_ACTION_SAMPLE: ${{ inputs.sample }}
        FANG_ACTION_BUDGET: ${{ inputs.budget }}
        FANG_ACTION_JOBS: ${{ inputs.jobs }}
        FANG_ACTION_MIN_SCORE: ${{ inputs.min-score }}
        FANG_ACTION_SHARD: ${{ inputs.shard }}
        FANG_ACTION_MERGE: ${{ inputs.merge }}
        FANG_ACTION_ARGS: ${{ inputs.args }}
        FANG_ACTION_COMMENT: ${{ inputs.comment }}
        FANG_ACTION_REPORT: ${{ inputs.report }}
        FANG_ACTION_BADGE: ${{ inputs.badge }}
        FANG_ACTION_MARKDOWN: ${{ inputs.markdown }}
        FANG_ACTION_JSON: ${{ inputs.json }}
      # A cancelled job signals only this process, so the script must take the shell's place.
      run: exec python3 -BE "$GITHUB_ACTION_PATH/.github/action/run.py"

    - name: Save verdicts
      if: always() && steps.run.outputs.has-new-verdicts == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.caches.outputs.verdicts-path }}
        key: ${{ steps.caches.outputs.verdicts-key }}

    - name: Save Rust builds
      if: >-
        !cancelled() && steps.run.outputs.has-built-rust == 'true'
        && steps.caches.outputs.builds-key != '' && steps.builds.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.caches.outputs.builds-path }}
        key: ${{ steps.caches.outputs.builds-key }}

    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && inputs.shard == '' }}
      shell: bash
      env:
        FANG_ACTION_PATH: ${{ inputs.path }}
        FANG_ACTION_TOKEN: ${{ inputs.token }}
        FANG_ACTION_RESULT: ${{ steps.run.outputs.result-file }}
      run: python3 -BE "$GITHUB_ACTION_PATH/.github/action/comment.py"
