"""A GitHub of its own for each test."""

from __future__ import annotations

import os
import platform
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest
from origin import Origin
from runner import CHECKOUT, GitHub, Job, load, write_program
from server import Server


@pytest.fixture
def github(tmp_path: Path) -> Iterator[GitHub]:
    """With fang on the PATH of its runners."""
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        github = GitHub(tmp_path.resolve(), Origin(tmp_path / "origin"), server)
        write_program(github.programs / "fang", f'exec "{os.environ["FANG_BINARY"]}" "$@"')
        yield github
        server.shutdown()


@pytest.fixture
def release(github: GitHub) -> str:
    """Move fang from PATH to a release that the release workflow's steps pack; return its path."""
    system = "apple-darwin" if platform.system() == "Darwin" else "unknown-linux-gnu"
    target = f"{platform.machine().replace('arm64', 'aarch64')}-{system}"
    github.origin.commit("main", {"LICENSE": "", "wheels/fang_mutants.whl": "wheel"})
    job = Job(github, matrix={"target": target}).run(
        [{**CHECKOUT, "with": {"ref": "refs/heads/main"}}]
    )
    built = job.workspace / "target" / target / "release"
    built.mkdir(parents=True)
    (github.programs / "fang").rename(built / "fang")
    jobs = load(".github/workflows/release.yml")["jobs"]
    steps = {step.get("name"): step for job in jobs.values() for step in job["steps"]}
    assert job.run([steps["Archive the same binary"], steps["List the checksums"]]).code == 0
    version = job.log.split()[1]
    path = f"/OWNER/fang/releases/download/v{version}"
    for file in (job.workspace / "dist").iterdir():
        github.server.downloads[f"{path}/{file.name}"] = file.read_bytes()
    return path
