"""The pinned projects and peers, installed from their registries into one work folder."""

from __future__ import annotations

import os
import shutil
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from measure import run

PYTHON_PEERS = ["mutmut==3.10.0", "irradiate==0.4.3"]
RUST_PEERS = {"cargo-mutants": "27.1.0", "cargo-gamma": "0.4.0"}


@dataclass(frozen=True)
class Spec:
    name: str
    version: str
    # For Python, the package that every tool mutates. A crate is mutated whole.
    target: str = ""
    tests: str = "tests"
    needs: tuple[str, ...] = ()
    pytest: str = "9.2.0"
    # Tests that mutmut must leave out, because it runs the suite twice in one process.
    unrepeatable: tuple[str, ...] = ()

    @property
    def is_python(self) -> bool:
        return bool(self.target)

    @property
    def scope(self) -> list[str]:
        """The target, in fang's flags."""
        return ["--paths", self.target] if self.target else ["--all"]


SPECS = [
    Spec("inflection", "0.6.1", "inflection", tests="test_inflection.py"),
    Spec("isodate", "0.7.2", "src/isodate"),
    Spec("itsdangerous", "2.2.0", "src/itsdangerous", needs=("freezegun",)),
    Spec("cachetools", "8.0.5", "src/cachetools"),
    Spec(
        "marshmallow",
        "4.4.0",
        "src/marshmallow",
        needs=("simplejson", "tzdata"),
        unrepeatable=(
            "tests/test_registry.py",
            "tests/test_schema.py::test_class_registry_returns_schema_type",
        ),
    ),
    Spec(
        "async-lru",
        "2.5.0",
        "async_lru",
        needs=("pytest-asyncio==1.3.0", "pytest-cov", "pytest-timeout"),
        pytest="8.4.2",
    ),
    Spec("heck", "0.5.0"),
    Spec("strsim", "0.11.1"),
    Spec("shlex", "2.0.1"),
    Spec("humantime", "2.4.0"),
    Spec("semver", "1.0.28"),
]


@dataclass(frozen=True)
class Project:
    spec: Spec
    work: Path

    @property
    def folder(self) -> Path:
        return self.work / "projects" / self.spec.name

    @property
    def environment(self) -> Path:
        return self.work / "environments" / self.spec.name

    @property
    def variables(self) -> dict[str, str]:
        bins = [self.environment / "bin", self.work / "peers/bin", os.environ["PATH"]]
        return {
            "PATH": os.pathsep.join(map(str, bins)),
            "VIRTUAL_ENV": str(self.environment),
            "XDG_CACHE_HOME": str(self.work / "cache"),
        }

    @property
    def pins(self) -> str:
        return repr((self.spec, PYTHON_PEERS))

    @property
    def suite(self) -> list[str]:
        return ["python", "-m", "pytest", "-q"] if self.spec.is_python else ["cargo", "test"]

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=fang", "-c", "user.email=fang@example.com"]
        run(["git", *identity, *arguments], self.folder)

    def forget(self, builds: bool) -> None:
        """Remove what any tool has kept, and with `builds` what was compiled."""
        kept = [self.folder / name for name in (".fang", ".irradiate", "mutants", "mutants.out")]
        for folder in kept + [self.work / "cache", self.folder / "target"] * builds:
            shutil.rmtree(folder, ignore_errors=True)

    def install(self) -> None:
        receipt = self.folder / ".git/pins"
        if receipt.exists() and receipt.read_text() == self.pins:
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        if self.spec.is_python:
            self._install_distribution()
        else:
            self._install_crate()
        run(self.suite, self.folder, self.variables)
        with open(self.folder / ".gitignore", "a") as ignored:
            ignored.write("\n/target\n/mutants*\n/.irradiate\n__pycache__\n.coverage\n")
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "release")
        receipt.write_text(self.pins)

    def _install_distribution(self) -> None:
        spec, downloads = self.spec, self.work / "downloads" / self.spec.name
        shutil.rmtree(downloads, ignore_errors=True)
        run([sys.executable, "-m", "venv", "--clear", self.environment], self.work)
        pip = self.environment / "bin/pip"
        wanted = ["--no-binary", spec.name, "--no-deps", f"{spec.name}=={spec.version}"]
        run([pip, "download", "-d", downloads, *wanted], self.work)
        with tarfile.open(next(downloads.glob("*.tar.gz"))) as archive:
            archive.extractall(downloads, filter="data")
        next(path for path in downloads.iterdir() if path.is_dir()).rename(self.folder)
        packages = [*PYTHON_PEERS, f"pytest=={spec.pytest}", *spec.needs]
        run([pip, "install", "-e", ".", *packages], self.folder)
        top = spec.target.partition("/")[0]
        with open(self.folder / "pyproject.toml", "a") as manifest:
            manifest.write(
                f'\n[tool.mutmut]\nsource_paths = ["{top}/"]\n'
                f'also_copy = ["{spec.tests}"]\n'
                f"pytest_add_cli_args = {[f'--deselect={it}' for it in spec.unrepeatable]}\n"
            )

    def _install_crate(self) -> None:
        spec = self.spec
        run(["cargo", "info", f"{spec.name}@{spec.version}"], self.work)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        shutil.copytree(next(home.glob(f"registry/src/*/{spec.name}-{spec.version}")), self.folder)
        manifest = self.folder / "Cargo.toml"
        text = manifest.read_text().replace('edition = "2015"\n', "")
        # cargo-gamma needs edition 2018 or later.
        if "\nedition" not in text:
            manifest.write_text(text.replace("[package]", '[package]\nedition = "2021"'))


def install_rust_peer(name: str, work: Path) -> None:
    if not (work / "peers/bin" / name).exists():
        run(["cargo", "install", "--locked", "--root", "peers", f"{name}@{RUST_PEERS[name]}"], work)
