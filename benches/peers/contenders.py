"""How each tool is run, and how many mutants it executed."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ledger import Ledger
from measure import Cost, middle, run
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
    executed: int
    # As in fang's JSON report.
    timings: dict[str, Any]
    # The part of the time that belongs to mutants outside a shard.
    shared_seconds: float = 0

    def seconds_in(self, *phases: str) -> float:
        return float(sum(it["seconds"] for it in self.timings["phases"] if it["name"] in phases))


@dataclass(frozen=True)
class Arena:
    fang: Path
    project: Project
    ledger: Ledger
    # In seconds, for one run of a peer.
    limit: float | None

    def runs(
        self, contender: Contender, task: str, count: int, measure: Callable[[], Run]
    ) -> list[Run]:
        """At least `count`, with those that the ledger has under the very same conditions."""
        is_ours = contender.tool == "fang"
        tool = self.fang.read_bytes() if is_ours else repr((RUST_PEERS, self.limit)).encode()
        conditions = hashlib.sha256(tool + f"{contender}{self.project.pins}".encode()).hexdigest()
        name = f"{self.project.spec.name}/{contender.name}/{task}/{conditions}"
        kept = self.ledger.take(name, count, lambda: asdict(measure()))
        return [Run(**{**each, "cost": Cost(**each["cost"])}) for each in kept]

    def median(
        self, contender: Contender, task: str, count: int, measure: Callable[[], Run]
    ) -> Run:
        return middle(self.runs(contender, task, count, measure), lambda it: it.cost.wall)

    def wholes(self, contender: Contender, jobs: int, count: int) -> list[Run]:
        return self.runs(contender, f"whole {jobs}", count, lambda: self.whole(contender, jobs))

    def mutants(self, scope: list[str]) -> list[dict[str, Any]]:
        project, plan = self.project, self.project.work / "plan.json"
        run([self.fang, "list", *scope, "--json-out", plan], project.folder, project.variables)
        return list(json.loads(plan.read_text())["mutants"])

    def whole(self, contender: Contender, jobs: int) -> Run:
        """All of the project's target, cold."""
        scope = {
            "fang": self.project.spec.scope,
            "cargo-mutants": ["--shard", f"0/{SHARDS}", "--sharding", "round-robin"],
        }
        self.project.forget(builds=True)
        done = self.run(contender, jobs, scope.get(contender.tool, []))
        if contender.tool != "cargo-mutants" or done.cost.was_stopped:
            return done
        outcomes = json.loads((self.project.folder / "mutants.out/outcomes.json").read_text())
        baseline = sum(phase["duration"] for phase in outcomes["outcomes"][0]["phase_results"])
        return replace(done, shared_seconds=baseline * (1 - 1 / SHARDS))

    def run(self, contender: Contender, jobs: int, scope: list[str]) -> Run:
        project, tool, workers = self.project, contender.tool, str(jobs)
        spec, report = project.spec, project.work / "report.json"
        if tool in RUST_PEERS:
            install_rust_peer(tool, project.work)
        irradiate = ["--tests-dir", spec.tests, "--workers", workers, "--report", "json", "-o"]
        command, results = {
            "fang": ([str(self.fang), "run", "-j", workers, "--json-out", str(report)], report),
            "mutmut": (["mutmut", "run", "--max-children", workers], project.folder / "mutants"),
            "irradiate": (
                ["irradiate", "run", spec.target, *irradiate, str(report)],
                report,
            ),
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
        limit = None if tool == "fang" else self.limit
        words = [*command, *contender.flags, *scope]
        cost = run(words, project.folder, project.variables, codes, limit)
        if cost.was_stopped:
            return Run(cost, 0, {})
        if tool != "fang":
            # With the peer off the path, fang asks it for no diffs.
            run([self.fang, "import", results, "--json-out", report], project.folder)
        return read_run(cost, report)


def read_run(cost: Cost, report: Path) -> Run:
    found = json.loads(report.read_text())
    return Run(cost, sum(found["counts"][status] for status in _EXECUTED), found["timings"])
