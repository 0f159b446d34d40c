# Splits a merge request's mutants over three machines. Add to .gitlab-ci.yml and replace OWNER.
.fang:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    FANG_RELEASE: https://github.com/OWNER/fang/releases/download/v0.1.0
  before_script:
    - |
      tools=$(mktemp -d)
      archive="fang-$(uname -m)-unknown-linux-gnu.tar.gz"
      cd "$tools"
      curl -fsSL -O "$FANG_RELEASE/$archive" -O "$FANG_RELEASE/SHA256SUMS"
      sha256sum --check --ignore-missing SHA256SUMS
      tar -xzf "$archive"
      export PATH="$tools:$PATH"
      cd "$CI_PROJECT_DIR"
    # Gate and scope settings come from the target branch, so that a change cannot loosen them.
    - target="origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/$target"

fang-shard:
  extends: .fang
  parallel: 3
  cache:
    key: fang-$CI_COMMIT_REF_SLUG-$CI_NODE_INDEX
    paths: [.fang/cache.json]
    when: always
  script:
    # Install here whatever your tests need.
    # The first variable is set only where the pipeline tests the merged result.
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    # Only the whole is gated.
    - >
      fang run --diff "$base" --base-config "$target" --advisory
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --json-out "fang-shard-$CI_NODE_INDEX.json"
  artifacts:
    when: always
    paths: [fang-shard-*.json]

fang:
  extends: .fang
  needs: [fang-shard]
  script:
    - >
      fang merge fang-shard-*.json --base-config "$target" --min-score 80
      --report fang-report.html --badge fang-badge.svg --markdown fang-comment.md
  artifacts:
    when: always
    expose_as: fang report
    paths: [fang-report.html, fang-badge.svg, fang-comment.md]
