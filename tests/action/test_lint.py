"""Static checks of the action, the workflows, the examples and the test scripts."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from runner import ACTION, ROOT, load


def check(*command: str | Path, text: str = "") -> None:
    done = subprocess.run(
        command, cwd=ROOT, input=text, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def actionlint(workflow: str) -> None:
    """Named as one of this repository, a workflow is also checked against action.yml's inputs."""
    check("actionlint", "-stdin-filename", ROOT / ".github/workflows/ci.yml", "-", text=workflow)


@pytest.mark.parametrize(
    "file",
    sorted([*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/ci/github*.yml")]),
    ids=lambda file: file.name,
)
def test_actionlint_accepts_the_workflow(file: Path) -> None:
    actionlint(file.read_text().replace(ACTION, "./"))


def test_actionlint_accepts_the_steps_of_the_action() -> None:
    """It reads steps only in workflows, so they are put into one."""
    action = load("action.yml")
    job = {
        "runs-on": "ubuntu-latest",
        "strategy": {"matrix": {"shard": [1]}},
        "outputs": {name: output["value"] for name, output in action["outputs"].items()},
        "steps": action["runs"]["steps"],
    }
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    actionlint(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}))


def test_no_value_becomes_shell_source() -> None:
    assert not [it for it in load("action.yml")["runs"]["steps"] if "${{" in it.get("run", "")]


@pytest.mark.parametrize(
    ("schema", "file"),
    [("github-actions", "action.yml"), ("gitlab-ci", "examples/ci/gitlab-matrix.yml")],
)
def test_the_file_fits_its_schema(schema: str, file: str) -> None:
    check(sys.executable, "-m", "check_jsonschema", "--builtin-schema", schema, file)


def test_shellcheck_accepts_the_scripts() -> None:
    check("shellcheck", "tests/action/run", "tests/install/run")
    jobs = load("examples/ci/gitlab-matrix.yml")
    lines = [
        *jobs[".fang"]["before_script"],
        *jobs["fang-shard"]["script"],
        *jobs["fang"]["script"],
    ]
    check("shellcheck", "--shell=bash", "-", text="\n".join(["set -e", *lines]))
