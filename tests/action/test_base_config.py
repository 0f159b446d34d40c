"""Whose config sets the gate on each event."""

from __future__ import annotations

import pytest
from runner import CHECKOUT, GitHub, Job, use

LOOSE = '{"advisory": true, "exclude": "fees.py", "test_command": "python3 -m unittest -v"}'


@pytest.fixture(autouse=True)
def loosened(github: GitHub) -> None:
    github.origin.commit("main", {"pyproject.toml": "[tool.fang]\nmin-score = 99\n"})
    github.origin.push({".fang.json": LOOSE})


def test_a_pull_request_says_how_tests_run_but_not_what_passes(github: GitHub) -> None:
    job = github.action(json="fang.json", comment=True)
    assert (job.code, job.mutated()) == (1, {"fees.py"})
    assert job.report()["packages"][0]["test_command"].endswith("-v")
    assert "turns on `advisory` (counts once merged)" in github.server.comments[0]["body"]
    assert len([it for it in job.annotations if "file=.fang.json" in it]) == 2


@pytest.mark.parametrize(
    ("ref", "inputs"),
    [
        ("refs/heads/feature", {}),
        ("refs/pull/7/merge", {"args": "--all"}),
        ("refs/pull/7/merge", {"diff": "HEAD~2"}),
    ],
    ids=str,
)
def test_any_checkout_and_scope_is_under_the_target_branch(
    github: GitHub, ref: str, inputs: dict[str, str]
) -> None:
    job = Job(github).run([{**CHECKOUT, "with": {"ref": ref}}, use(**inputs)])
    assert job.code == 1 and "threshold: 99%" in job.summary


def test_the_merge_queue_is_under_the_commit_that_it_builds_on(github: GitHub) -> None:
    github.event_name, github.ref = "merge_group", "refs/heads/queue"
    github.event = {"merge_group": {"base_sha": github.origin.git("rev-parse", "main")}}
    github.origin.git("update-ref", github.ref, "refs/pull/7/merge")
    assert github.action().code == 1


def test_a_pushed_branch_is_under_the_default_one_until_it_is_merged(github: GitHub) -> None:
    github.event_name, github.ref = "push", "refs/heads/feature"
    assert github.action().code == 1
    github.ref, github.event = "refs/heads/main", {"before": github.origin.git("rev-parse", "main")}
    github.origin.git("update-ref", github.ref, "refs/pull/7/merge")
    job = github.action()
    assert job.code == 0 and "turns on `advisory`\n" in job.summary


def test_args_can_name_another_base(github: GitHub) -> None:
    assert github.action(args="--base-config HEAD").code == 0
