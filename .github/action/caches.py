"""Names the files that are worth keeping between runs, and their cache keys."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import uuid
from pathlib import Path

import workflow
from install import version

# Of each kept folder: fang's compiled helpers, and cargo's target folders less what the tests wrote
# there. Pull requests can read a cache, and the rest holds copies of the checkout with its secrets.
BUILDS = ("*-rust-*/tools", "*-rust-*/*/target/*")
NOT_BUILDS = ("*-rust-*/*/target/tmp",)


def main() -> None:
    project = workflow.project()
    place = f"{platform.system()}-{platform.machine()}-{workflow.digest(workflow.project_name())}"
    job = workflow.digest(workflow.given("shard"), workflow.given("matrix"))
    # A saved cache never changes, so each run saves under a new key and restores the newest.
    # Any job's verdicts are safe to restore: fang checks each against all that it depends on.
    verdicts = f"fang-verdicts-{place}-"
    workflow.set_output("verdicts-path", literal(verdict_file(project)))
    workflow.set_output("verdicts-key", f"{verdicts}{job}-{uuid.uuid4().hex}")
    workflow.set_output("verdicts-fallbacks", f"{verdicts}{job}-\n{verdicts}")

    if manifests := cargo_files(project):
        toolchain = version(), output_of(["rustc", "-vV"], project), os.environ.get("RUSTFLAGS")
        workflow.set_output("builds-path", builds_patterns())
        dependencies = workflow.digest(toolchain, *map(Path.read_bytes, manifests))
        workflow.set_output("builds-key", f"fang-target-builds-{place}-{dependencies}")


def verdict_file(project: Path) -> Path:
    return project / ".fang" / "cache.json"


def builds_patterns() -> str:
    folder = literal(builds_folder())
    wanted = [f"{folder}/{pattern}" for pattern in BUILDS]
    return "\n".join(wanted + [f"!{folder}/{pattern}" for pattern in NOT_BUILDS])


def builds_folder() -> Path:
    if platform.system() == "Darwin":
        return Path.home() / "Library" / "Caches" / "fang"
    chosen = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (chosen if chosen.is_absolute() else Path.home() / ".cache") / "fang"


def cargo_files(project: Path) -> list[Path]:
    """Return the files that decide the dependencies; none if the project holds no crate."""
    listed = output_of(["git", "ls-files", "-z", "*Cargo.toml", "*Cargo.lock"], project)
    inside = [project / name for name in listed.split("\0") if name]
    above = [folder / "Cargo.lock" for folder in project.parents] if inside else []
    return [file for file in inside + above if file.is_file()]


def output_of(command: list[str], folder: Path) -> str:
    try:
        return os.fsdecode(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))
    except (OSError, subprocess.CalledProcessError):
        return ""


def literal(path: Path) -> str:
    """The cache action reads a path as a glob."""
    return re.sub(r"[*?\[]", r"[\g<0>]", str(path))


if __name__ == "__main__":
    workflow.step(main)
