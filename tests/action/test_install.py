"""How the action gets fang."""

from __future__ import annotations

import os

import pytest
from runner import CHECKOUT, ROOT, GitHub, Job, use, write_program


def test_the_release_of_its_own_version_wins_over_another_fang(
    github: GitHub, release: str
) -> None:
    write_program(github.programs / "fang", "echo another program of that name")
    job = Job(github).run([CHECKOUT, use(diff="HEAD"), {"run": "fang --version"}])
    assert job.code == 0 and job.log.endswith(f"fang {release.rpartition('/v')[2]}\n")
    assert f"GET {release}/SHA256SUMS" in github.server.requests


@pytest.mark.parametrize("ref", ["0f" * 20, "main", "v0.1.01"])
def test_any_other_ref_is_built_from_its_own_source(github: GitHub, release: str, ref: str) -> None:
    github.action_ref = ref
    write_program(github.programs / "cargo", "exit 1")
    job = github.action()
    assert "could not build" in job.summary and not github.server.requests


def test_an_archive_that_fails_its_checksum_is_not_unpacked(github: GitHub, release: str) -> None:
    [archive] = [it for it in github.server.downloads if it.endswith(".tar.gz")]
    github.server.downloads[archive] += b"\0"
    job = github.action(comment=True)
    assert (job.code, job.outputs["exit-code"]) == (2, "2") and "checksum" in job.summary
    assert not list(job.temp.rglob("fang"))
    assert "could not measure" in github.server.comments[0]["body"]


def test_without_a_release_fang_is_built_once_and_then_restored(github: GitHub) -> None:
    """A real build takes minutes, and tests/install/run covers it."""
    binary, calls = github.root / "built", github.root / "calls"
    os.rename(github.programs / "fang", binary)
    cargo = f'echo "$PWD $*" >>"{calls}"\nfor root; do :; done\ncp "{binary}" "$root/bin/fang"'
    write_program(github.programs / "cargo", cargo)
    assert [github.action(diff="HEAD").code for _ in range(2)] == [0, 0]
    [call] = calls.read_text().splitlines()
    assert call.startswith(f"{ROOT} install --locked --force --path . --root ")


def test_a_failed_build_exits_2_and_is_not_cached(github: GitHub) -> None:
    os.remove(github.programs / "fang")
    write_program(github.programs / "cargo", "exit 1")
    job = github.action()
    assert job.code == 2 and "could not build" in job.summary and not github.caches
