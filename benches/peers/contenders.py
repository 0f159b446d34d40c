"""How each tool is run, and how many mutants it executed."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Cost, run
from projects import RUST_PEERS, Project, install_rust_peer

SHARDS = 8
_EXECUTED = ("killed", "timeout", "crashed", "survived")
_GAMMA_TUNING = ("--minimum-test-timeout", "0.25", "--whole-test-binaries")


@dataclass(frozen=True)
class Contender:
    name: str
    tool: str
    flags: tuple[str, ...] = ()


FANG = Contender("fang", "fang")
PYTHON = [
    Contender("mutmut", "mutmut"),
    Contender("irradiate", "irradiate"),
    Contender("irradiate --tb=no", "irradiate", ("--pytest-args=--tb=no",)),
]
RUST = [
    Contender("cargo-mutants", "cargo-mutants"),
    Contender("cargo-gamma", "cargo-gamma"),
    Contender("cargo-gamma, tuned", "cargo-gamma", _GAMMA_TUNING),
]


@dataclass(frozen=True)
class Run:
    cost: Cost
    # In fang's JSON form, whichever tool ran.
    report: dict[str, Any]
    # The part of the time that belongs to mutants outside a shard.
    shared_seconds: float = 0

    @property
    def executed(self) -> int:
        return sum(self.report["counts"][status] for status in _EXECUTED)


@dataclass(frozen=True)
class Arena:
    fang: Path
    project: Project

    def whole(self, contender: Contender, jobs: int = 1) -> Run:
        """All of the project's target, cold."""
        scope = {
            "fang": self.project.spec.scope,
            "cargo-mutants": ["--shard", f"0/{SHARDS}", "--sharding", "round-robin"],
        }
        self.project.forget(builds=True)
        done = self.run(contender, jobs, scope.get(contender.tool, []))
        if contender.tool != "cargo-mutants":
            return done
        outcomes = json.loads((self.project.folder / "mutants.out/outcomes.json").read_text())
        baseline = sum(phase["duration"] for phase in outcomes["outcomes"][0]["phase_results"])
        return Run(done.cost, done.report, baseline * (1 - 1 / SHARDS))

    def run(self, contender: Contender, jobs: int, scope: list[str]) -> Run:
        project, tool, workers = self.project, contender.tool, str(jobs)
        spec, report = project.spec, project.work / "report.json"
        if tool in RUST_PEERS:
            install_rust_peer(tool, project.work)
        irradiate = ["--tests-dir", spec.tests, "--workers", workers, "--report", "json", "-o"]
        command, results = {
            "fang": ([str(self.fang), "run", "-j", workers, "--json-out", str(report)], report),
            "mutmut": (["mutmut", "run", "--max-children", workers], project.folder / "mutants"),
            "irradiate": (["irradiate", "run", spec.target, *irradiate, str(report)], report),
            "cargo-mutants": (
                ["cargo", "mutants", "--no-shuffle", "-j", workers],
                project.folder / "mutants.out/outcomes.json",
            ),
            # Without the flag it restarts itself through systemd.
            "cargo-gamma": (
                ["cargo", "gamma", "run", "--no-relaunch", "-j", workers],
                project.folder / "target/cargo-gamma/gamma-report.json",
            ),
        }[tool]
        report.unlink(missing_ok=True)
        # cargo-mutants tells of survivors and timeouts by its exit code.
        codes = (0, 2, 3) if tool == "cargo-mutants" else (0,)
        cost = run([*command, *contender.flags, *scope], project.folder, project.variables, codes)
        if tool != "fang":
            # With the peer off the path, fang asks it for no diffs.
            run([self.fang, "import", results, "--json-out", report], project.folder)
        return Run(cost, json.loads(report.read_text()))
