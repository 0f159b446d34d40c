"""The lines that each event and checkout put in scope."""

from __future__ import annotations

import pytest
from origin import UNTESTED, Origin, git
from runner import CHECKOUT, GitHub, Job, use


def check(github: GitHub, expected: set[str], checkout: object = None, **inputs: object) -> None:
    action = use(json="fang.json", **{"args": "--operators arithmetic", **inputs})
    job = Job(github).run([{**CHECKOUT, "with": checkout or {}}, action])
    assert job.code == 0 and job.mutated() == expected


@pytest.mark.parametrize("checkout", [{"ref": "refs/heads/feature"}, {"fetch-depth": 0}], ids=str)
def test_other_checkouts_give_the_same_change(github: GitHub, checkout: object) -> None:
    github.origin.commit("main", {"latest.py": UNTESTED})
    check(github, {"fees.py"}, checkout)


@pytest.mark.parametrize("diff", ["main", "origin/main", "HEAD^1", "refs/tags/v1", "v1"])
def test_a_named_base_is_fetched(github: GitHub, diff: str) -> None:
    github.origin.git("tag", "--annotate", "--message=v1", "v1", "main")
    check(github, {"fees.py"}, diff=diff)


def test_a_scope_in_args_replaces_the_change(github: GitHub) -> None:
    check(github, {"fees.py", "later.py", "old.py"}, args="--all --operators arithmetic")


def test_an_older_common_commit_is_not_taken_for_the_merge_base(github: GitHub) -> None:
    """Short side branches lead both tips to the fork point, long before the real base."""
    origin = github.origin
    fork = origin.git("merge-base", "main", "feature")
    origin.git("switch", "feature")
    origin.git("merge", "--message=update", "main")
    for _ in range(5):
        origin.commit("main", {})
    for branch in ("main", "feature"):
        origin.git("switch", "--create", f"side-{branch}", fork)
        origin.commit(f"side-{branch}", {f"{branch}.txt": ""})
        origin.git("switch", branch)
        origin.git("merge", "--message=merge", f"side-{branch}")
    job = Job(github).run([{**CHECKOUT, "with": {"ref": "refs/heads/feature", "fetch-depth": 3}}])
    git(job.workspace, "fetch", "--depth=3", "origin", "main")
    assert git(job.workspace, "merge-base", "origin/main", "HEAD") == fork
    assert job.run([use(json="fang.json")]).mutated() == {"fees.py"}


def test_a_push_to_a_branch_is_compared_with_the_default_branch(github: GitHub) -> None:
    github.event_name, github.ref = "push", "refs/heads/feature"
    github.event = {"before": github.origin.git("rev-parse", "feature~")}
    check(github, {"fees.py"}, comment=True)
    assert not github.server.requests


@pytest.mark.parametrize("event", ["push", "merge_group"])
def test_a_merge_is_compared_with_the_commit_before_it(github: GitHub, event: str) -> None:
    before = github.origin.git("rev-parse", "main")
    github.event_name = event
    if event == "push":
        github.ref, github.event = "refs/heads/main", {"before": before}
    else:
        github.ref, github.event = "refs/heads/queue", {"merge_group": {"base_sha": before}}
    github.origin.git("update-ref", github.ref, "refs/pull/7/merge")
    check(github, {"fees.py"})


def test_the_earlier_commit_of_a_bumped_submodule_is_fetched(github: GitHub) -> None:
    origin, library = github.origin, Origin(github.root / "library")
    allowed = ("-c", "protocol.file.allow=always")
    origin.git("switch", "main")
    origin.git(*allowed, "submodule", "add", "-b", "main", library.path.as_uri(), "lib")
    origin.commit("main", {})
    origin.git("switch", "feature")
    origin.git("merge", "--message=update", "main")
    library.commit("main", {"bumped.py": UNTESTED})
    origin.git(*allowed, "submodule", "update", "--remote")
    origin.push({})
    submodules = {"run": f"git {' '.join(allowed)} submodule update --init --depth=1"}
    action = use(json="fang.json", args="--operators arithmetic")
    job = Job(github).run([CHECKOUT, submodules, action])
    assert job.code == 0 and job.mutated() == {"fees.py", "lib/bumped.py"}


def test_a_checkout_of_the_target_branch_does_not_pass_as_an_empty_change(github: GitHub) -> None:
    github.event_name, github.ref = "pull_request_target", "refs/heads/main"
    job = github.action(min_score=80)
    assert job.code == 2 and "not the pull request" in job.summary


def test_an_unreachable_origin_says_how_to_do_without_it(github: GitHub) -> None:
    job = Job(github).run([CHECKOUT, {"run": "git remote set-url origin $PWD/gone"}, use()])
    assert job.code == 2 and "fetch-depth: 0" in job.summary
