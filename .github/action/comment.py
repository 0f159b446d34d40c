"""Keeps one comment for each project up to date on the pull request. Never fails the job."""

from __future__ import annotations

import http.client
import itertools
import json
import os
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

import workflow

MARKER = "<!-- fang-report -->"
LONGEST = 65_536
PAGE = 100


def main() -> None:
    number = workflow.event("pull_request", "number")
    if number is None:
        print("No comment: this run is not for a pull request.")
        return
    try:
        publish(number)
    except urllib.error.HTTPError as error:
        if error.code not in (403, 404):
            workflow.annotate("warning", f"Cannot comment: {error}. See the job summary.")
        elif is_read_only_by_design():
            print("No comment: this pull request's token is read-only. See the job summary.")
        else:
            advice = "Give the job the permission `pull-requests: write`."
            workflow.annotate("warning", f"Cannot comment: {error}. {advice}")
    except (OSError, ValueError, http.client.HTTPException) as error:
        workflow.annotate("warning", f"Cannot comment: {error}. See the job summary.")


def is_read_only_by_design() -> bool:
    source = workflow.event("pull_request", "head", "repo", "full_name")
    is_fork: bool = source != os.environ["GITHUB_REPOSITORY"]
    return is_fork or os.environ.get("GITHUB_ACTOR") == "dependabot[bot]"


def publish(number: int) -> None:
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    heading = f"{MARKER}\n<!-- {workflow.digest(workflow.project_name())} -->\n"
    body = {"body": heading + text(LONGEST - len(heading))}
    earlier = find(f"{issues}/{number}/comments", heading)
    if earlier is None:
        call("POST", f"{issues}/{number}/comments", body)
    else:
        call("PATCH", f"{issues}/comments/{earlier}", body)


def text(room: int) -> str:
    """Test output stays out of it, because a comment, unlike a log, does not mask secrets."""
    run = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format(
        **os.environ
    )
    if not workflow.given("result"):
        return f"## fang could not measure\n\n[The run's summary]({run}) says why.\n"
    report = Path(workflow.given("result")).read_text(encoding="utf-8").removeprefix(MARKER)
    if len(report) > room:
        return f"## fang\n\nThe report is too long for a comment. See [the run]({run}).\n"
    return report


def find(comments: str, heading: str) -> int | None:
    """Return the id of this action's comment, and never that of a person who copied it."""
    login = own_login()
    for page in itertools.count(1):
        found = call("GET", f"{comments}?per_page={PAGE}&page={page}")
        for comment in found:
            author = comment.get("user") or {}
            is_own = author.get("login") == login if login else author.get("type") == "Bot"
            if is_own and comment["body"].replace("\r", "").startswith(heading):
                return int(comment["id"])
        if len(found) < PAGE:
            break
    return None


def own_login() -> str | None:
    """Return None for the token of a workflow or an app, which may not ask who it is."""
    try:
        return str(call("GET", "/user")["login"])
    except urllib.error.HTTPError as error:
        if error.code in (403, 404):
            return None
        raise


def call(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    request = urllib.request.Request(
        os.environ["GITHUB_API_URL"] + path,
        data=None if body is None else json.dumps(body).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {workflow.given('token')}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


if __name__ == "__main__":
    workflow.step(main)
