- id: fang
  name: fang
  description: Mutation-test the staged changes. Needs fang on PATH.
  entry: fang run --staged
  # The tests need the project's own environment, and not one that pre-commit makes.
  language: system
  pass_filenames: false
  # A commit that only deletes tests matches no file, and may lose kills.
  always_run: true
  # Without a gate the hook passes, and pre-commit would hide the survivors.
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
