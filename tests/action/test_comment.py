"""The pull request comment."""

from __future__ import annotations

import pytest
from runner import GitHub
from server import BOT

PERSON = {"login": "reviewer", "type": "User"}
# An empty change makes a report soonest.
QUICK = {"comment": True, "diff": "HEAD"}


def test_there_is_no_comment_unless_asked_for(github: GitHub) -> None:
    assert github.action(diff="HEAD").code == 0
    assert not github.server.requests


@pytest.mark.parametrize("person", [None, {"login": "owner", "type": "User"}])
def test_only_its_own_comment_is_updated(github: GitHub, person: dict[str, str] | None) -> None:
    server = github.server
    server.person = person
    github.action(**QUICK)
    first = server.comments.pop()["body"]
    assert first.startswith("<!-- fang-report -->\n") and first.count("fang-report -->") == 1
    for _ in range(60):
        server.add_comment(PERSON, first)
        server.add_comment(BOT, "Coverage is unchanged.")
    server.add_comment(person or BOT, first)

    github.action(comment=True, diff="no-such-branch")
    changed = [it["id"] for it in server.comments if "could not measure" in it["body"]]
    assert (changed, len(server.comments)) == ([120], 121)


def test_each_project_of_a_repository_has_its_own_comment(github: GitHub) -> None:
    github.origin.push({"docs/index.md": ""})
    for path in (".", "docs", "./docs/"):
        github.action(path=path, **QUICK)
    assert len(github.server.comments) == 2


def test_a_fork_gets_the_summary_and_no_complaint(github: GitHub) -> None:
    github.event = {"pull_request": {"number": 7, "head": {"repo": {"full_name": "fork/shop"}}}}
    github.server.write_error = 403
    job = github.action(**QUICK)
    assert (job.code, job.annotations) == (0, [])
    assert job.summary and "read-only" in job.log


@pytest.mark.parametrize(("status", "advice"), [(403, "pull-requests: write"), (502, "502")])
def test_a_refused_comment_is_only_a_warning(github: GitHub, status: int, advice: str) -> None:
    github.server.write_error = status
    job = github.action(**QUICK)
    [warning] = job.annotations
    assert job.code == 0 and warning.startswith("::warning") and advice in warning
