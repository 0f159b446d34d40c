"""What the action saves for later runs, and what it must leave out."""

from __future__ import annotations

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

from runner import CHECKOUT, GitHub, Job, use, write_program

MANIFEST = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
CODE = """\
pub fn add(a: u8, b: u8) -> u8 { a + b }
#[test]
fn runs() { add(0, 0); }
"""
LEAVES_A_FILE = """\
#[test]
fn leaves_a_file() {
    std::fs::copy(".env", concat!(env!("CARGO_TARGET_TMPDIR"), "/settings")).unwrap();
}
"""
SECRET = "made-up-secret"
PLANT_SECRETS = {"run": f"echo {SECRET} > sums/.env; git config http.extraheader {SECRET}"}


def test_restored_rust_builds_spare_the_dependencies_and_hold_no_copy(github: GitHub) -> None:
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    # A dependency outside the checkout keeps its times, as one from a registry does.
    dependency = github.root / "dependency"
    (dependency / "src").mkdir(parents=True)
    (dependency / "Cargo.toml").write_text(MANIFEST.format("dependency"))
    (dependency / "src/lib.rs").write_text("")
    manifest = MANIFEST.format("sums") + f'[dependencies]\ndependency.path = "{dependency}"\n'
    github.origin.push(
        {
            ".gitignore": ".env\n",
            "sums/Cargo.toml": manifest,
            "sums/src/lib.rs": CODE,
            "sums/tests/files.rs": LEAVES_A_FILE,
        }
    )
    compiled = github.root / "compiled"
    write_program(github.programs / "log-rustc", f'echo "$@" >> "{compiled}"; exec "$@"')

    def run(**inputs: object) -> Job:
        compiled.write_text("")
        job = Job(github)
        linker = Path(shutil.which("cc") or "cc").parent
        job.env["PATH"] += os.pathsep.join(["", f"{sysroot}/bin", str(linker)])
        job.env["RUSTC_WRAPPER"] = str(github.programs / "log-rustc")
        action = use(path="sums", min_score=100, jobs=1, args="--operators arithmetic", **inputs)
        return job.run([CHECKOUT, PLANT_SECRETS, action])

    assert run(diff="HEAD").code == 0
    assert not [key for key in github.caches if "builds" in key]
    assert run().code == 1
    assert "--crate-name dependency" in compiled.read_text()
    [(key, (_, archive))] = [it for it in github.caches.items() if "builds" in it[0]]
    assert not key.startswith("fang-builds-"), "uploads under that key hold copies"
    with tarfile.open(archive) as files:
        names = {part for name in files.getnames() for part in Path(name).parts}
    assert names.isdisjoint({"copy", ".env", ".git", "lib.rs", "Cargo.toml", "settings"})
    assert SECRET.encode() not in archive.read_bytes()

    # The restored build of the crate itself is of other code, and must not be used.
    github.origin.push({"sums/src/lib.rs": CODE.replace("add(0, 0)", "assert_eq!(add(3, 2), 5)")})
    assert run().code == 0
    assert "--crate-name sums" in compiled.read_text()
    assert "--crate-name dependency" not in compiled.read_text()


def test_fang_gets_the_same_variables_whatever_the_run_and_the_inputs(github: GitHub) -> None:
    """Cached verdicts depend on all but the runner's own."""
    seen = github.root / "variables"
    write_program(
        github.programs / "fang",
        f'if [ "$2" = --help ]; then echo --base-config; else env > "{seen}"; fi',
    )

    def variables(**inputs: object) -> set[str]:
        assert github.action(**inputs).code == 0
        assert "made-up" not in seen.read_text()
        lines = seen.read_text().splitlines()
        return {it for it in lines if not it.startswith(("GITHUB_", "RUNNER_"))}

    first = variables(token="made-up-token", args="--exclude made-up", json="made-up.json")
    github.origin.push({"more.py": ""})
    assert variables(min_score=5, shard="1/2") == first
    assert any(it.startswith("PATH=") for it in first)
