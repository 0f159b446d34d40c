"""The files in examples/ci, run job by job."""

from __future__ import annotations

import json
from typing import Any

import pytest
from runner import CHECKOUT, GitHub, Job, load

REPORTS = {"fang-report.html", "fang-badge.svg", "fang-comment.md"}


def verdicts(*reports: Any) -> list[tuple[str, str]]:
    return sorted((it["id"], it["status"]) for report in reports for it in report["mutants"])


def check_shards(github: GitHub) -> Job:
    """The shards must add up to the unsharded run, which is returned."""
    files = {name: it for files in github.artifacts.values() for name, it in files.items()}
    shards = [json.loads(files[f"fang-shard-{number}.json"]) for number in (1, 2, 3)]
    whole = github.action(json="fang.json", min_score=80, args="--no-cache")
    assert all(shard["mutants"] for shard in shards)
    assert verdicts(*shards) == verdicts(whole.report())
    assert files.keys() >= REPORTS
    assert files["fang-badge.svg"] == (whole.workspace / "fang-badge.svg").read_bytes()
    return whole


def test_the_single_job_uploads_its_reports_after_a_failed_gate(github: GitHub) -> None:
    [job] = github.workflow(load("examples/ci/github.yml")["jobs"])
    assert job.code == 1 and github.artifacts["fang"].keys() == REPORTS


@pytest.mark.parametrize("example", ["github", "github-matrix"])
def test_the_gate_holds_in_a_merge_queue(github: GitHub, example: str) -> None:
    workflow = load(f"examples/ci/{example}.yml")
    # YAML reads the key `on` as true.
    assert "merge_group" in workflow[True]
    github.event_name, github.ref = "merge_group", "refs/heads/queue"
    github.event = {"merge_group": {"base_sha": github.origin.git("rev-parse", "main")}}
    github.origin.git("update-ref", github.ref, "refs/pull/7/merge")
    assert github.workflow(workflow["jobs"])[-1].code == 1 and not github.server.comments


def test_the_github_matrix_equals_one_run_and_misses_no_shard(github: GitHub) -> None:
    github.origin.commit("main", {"pyproject.toml": "[tool.fang]\nmin-score = 99\n"})
    github.origin.push({".fang.json": '{"advisory": true, "exclude": "fees.py"}'})
    jobs = load("examples/ci/github-matrix.yml")["jobs"]
    *shards, merge = github.workflow(jobs)
    assert "2 exemptions" in merge.summary
    assert [(job.code, job.annotations) for job in shards] == [(0, [])] * 3
    assert merge.code == 1 and len(github.server.comments) == 1
    whole = check_shards(github)
    assert (merge.outputs, merge.annotations) == (whole.outputs, whole.annotations)

    del github.artifacts["fang-shard-2"]
    [merge] = github.workflow({"fang": jobs["fang"]})
    assert merge.code == 2 and "could not measure" in github.server.comments[0]["body"]


def test_the_gitlab_matrix_equals_one_run(github: GitHub, release: str) -> None:
    github.origin.push({".fang.json": '{"advisory": true, "exclude": "fees.py"}'})
    jobs = load("examples/ci/gitlab-matrix.yml")
    assert jobs[".fang"]["variables"]["FANG_RELEASE"] == f"https://github.com{release}"

    def run(name: str, index: int) -> int:
        spec = {**jobs[jobs[name]["extends"]], **jobs[name]}
        job = Job(github)
        job.env = {
            "PATH": job.env["PATH"],
            "HOME": str(job.home),
            "TMPDIR": str(job.temp),
            "FANG_RELEASE": github.server.url + release,
            "CI_PROJECT_DIR": str(job.workspace),
            "CI_NODE_INDEX": str(index),
            "CI_NODE_TOTAL": str(spec.get("parallel", 1)),
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": github.origin.git("merge-base", "main", "feature"),
        }
        clone = {"ref": "refs/heads/feature", "fetch-depth": spec["variables"]["GIT_DEPTH"]}
        job.run([{**CHECKOUT, "with": clone}])
        for need in spec.get("needs", []):
            job.download_artifact({"pattern": f"{need} *", "merge-multiple": "true"})
        job.shell("\n".join(spec["before_script"] + spec["script"]), {})
        assert spec["artifacts"]["when"] == "always"
        paths = "\n".join(spec["artifacts"]["paths"])
        job.upload_artifact({"name": f"{name} {index}", "path": paths})
        return job.code

    shards = range(1, jobs["fang-shard"]["parallel"] + 1)
    assert [run("fang-shard", index) for index in shards] == [0, 0, 0]
    assert run("fang", 1) == 1
    check_shards(github)
