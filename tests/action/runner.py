"""Runs workflow steps as GitHub's runner does, with stand-ins for GitHub's own actions."""

from __future__ import annotations

import fnmatch
import glob
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from expressions import holds, render
from origin import GIT_ENV, Origin
from server import TOKEN, Server

ROOT = Path(__file__).resolve().parents[2]
ACTION = "OWNER/fang@v0.1.0"
CHECKOUT = {"uses": "actions/checkout@v6"}
OUTPUT = re.compile(r"(\S+)<<(\w+)\n(.*?)\n\2\n", re.DOTALL)
VERSION = re.findall(r'^version = "(.+)"$', (ROOT / "Cargo.toml").read_text(), re.MULTILINE)[0]


def load(path: str) -> Any:
    return yaml.safe_load((ROOT / path).read_text())


def write_program(path: Path, script: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@dataclass
class GitHub:
    """What outlives a job."""

    root: Path
    origin: Origin
    server: Server
    event_name: str = "pull_request"
    ref: str = "refs/pull/7/merge"
    action_ref: str = f"v{VERSION}"
    event: dict[str, Any] = field(default_factory=dict)
    caches: dict[str, tuple[str, Path]] = field(default_factory=dict)
    artifacts: dict[str, dict[str, bytes]] = field(default_factory=dict)

    @property
    def programs(self) -> Path:
        """The first folder of every job's PATH."""
        return self.root / "bin"

    def action(self, **inputs: object) -> Job:
        """Check out at depth 1 and use the action."""
        return Job(self).run([CHECKOUT, use(**inputs)])

    def workflow(self, jobs: dict[str, Any]) -> list[Job]:
        done: list[Job] = []
        for job in jobs.values():
            if holds(job.get("if", "success()"), {"success": not any(it.code for it in done)}):
                [(name, values)] = job.get("strategy", {}).get("matrix", {"": [None]}).items()
                for value in values:
                    strategy = {"job-total": len(values)}
                    done.append(Job(self, matrix={name: value}, strategy=strategy))
                    done[-1].run(job["steps"])
        return done


def use(**inputs: object) -> dict[str, Any]:
    return {"uses": ACTION, "with": {k.replace("_", "-"): v for k, v in inputs.items()}}


class Job:
    """A fresh machine. Each has the same paths, so it ends the files of the one before."""

    def __init__(self, github: GitHub, **contexts: Any) -> None:
        self.github = github
        machine = github.root / "machine"
        shutil.rmtree(machine, ignore_errors=True)
        self.workspace, self.temp, self.home = (machine / it for it in ("work", "temp", "home"))
        for folder in (self.workspace, self.temp, self.home):
            folder.mkdir(parents=True)
        self.contexts = {"matrix": None, "github": {"token": TOKEN}, **contexts}
        self.env = self.environment()
        self.code = 0
        self.log = self.summary = ""
        self.annotations: list[str] = []
        self.outputs: dict[str, str] = {}

    def environment(self) -> dict[str, str]:
        github = self.github
        is_pull_request = github.event_name.startswith("pull_request")
        event: dict[str, Any] = {"repository": {"default_branch": "main"}}
        if is_pull_request:
            event["pull_request"] = {"number": 7, "head": {"repo": {"full_name": "shop/shop"}}}
        (self.temp / "event.json").write_text(json.dumps({**event, **github.event}))
        for name, program in {"python3": sys.executable, "git": shutil.which("git")}.items():
            write_program(github.programs / name, f'exec "{program}" "$@"')
        return {
            **GIT_ENV,
            "PATH": f"{github.programs}:/usr/bin:/bin",
            "HOME": str(self.home),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": f"{github.server.url}/api",
            "GITHUB_BASE_REF": "main" if is_pull_request else "",
            "GITHUB_EVENT_NAME": github.event_name,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_REF": github.ref,
            "GITHUB_REPOSITORY": "shop/shop",
            "GITHUB_RUN_ID": "42",
            "GITHUB_SERVER_URL": github.server.url,
            "GITHUB_SHA": github.origin.git("rev-parse", github.ref),
            "GITHUB_WORKSPACE": str(self.workspace),
        }

    def run(self, steps: list[Any], contexts: dict[str, Any] | None = None) -> Job:
        contexts = {"steps": {}, **(contexts or self.contexts)}
        for step in steps:
            if not holds(step.get("if", "success()"), {**contexts, "success": not self.code}):
                continue
            env, inputs = (
                {name: render(value, contexts) for name, value in step.get(key, {}).items()}
                for key in ("env", "with")
            )
            if "run" in step:
                outputs = self.shell(render(step["run"], contexts), env)
            else:
                method = step["uses"].partition("@")[0].partition("/")[2]
                outputs = getattr(self, re.sub("[-/]", "_", method))(inputs)
            contexts["steps"][step.get("id")] = {"outputs": outputs}
        return self

    def shell(self, script: str, env: dict[str, str]) -> dict[str, str]:
        files = {f"GITHUB_{it}": self.temp / it for it in ("OUTPUT", "PATH", "STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.workspace,
            env={**self.env, **env, **{name: str(file) for name, file in files.items()}},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
            check=False,
            # Tests that were started in the background would hand down an ignored interrupt.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        print(done.stdout)
        self.code = self.code or done.returncode
        self.read_log(done.stdout)
        outputs, folders, summary = (file.read_text() for file in files.values())
        self.summary += summary
        self.env["PATH"] = os.pathsep.join([*folders.splitlines(), self.env["PATH"]])
        return {it[1]: it[3] for it in OUTPUT.finditer(outputs)}

    def read_log(self, log: str) -> None:
        self.log += log
        resume = None
        for line in map(str.strip, log.splitlines()):
            if resume:
                resume = None if line == resume else resume
            elif line.startswith("::stop-commands::"):
                resume = f"::{line.rpartition(':')[2]}::"
            elif line.startswith("::") or "##[" in line:
                self.annotations.append(line)

    def fang(self, inputs: dict[str, str]) -> dict[str, str]:
        action = load("action.yml")
        assert inputs.keys() <= action["inputs"].keys()
        for name, declared in action["inputs"].items():
            inputs.setdefault(name, render(declared.get("default"), self.contexts))
        own = {"action_repository": "OWNER/fang", "action_ref": self.github.action_ref}
        github = {**self.contexts["github"], **own}
        contexts = {**self.contexts, "github": github, "inputs": inputs, "steps": {}}
        self.env["GITHUB_ACTION_PATH"] = str(ROOT)
        self.run(action["runs"]["steps"], contexts)
        self.outputs = {k: render(v["value"], contexts) for k, v in action["outputs"].items()}
        return self.outputs

    def checkout(self, inputs: dict[str, str]) -> None:
        ref, depth = inputs.get("ref", self.github.ref), int(inputs.get("fetch-depth", 1))
        self.github.origin.check_out(self.workspace, ref, depth)

    def cache_save(self, inputs: dict[str, str]) -> None:
        """Each line is a glob, and one with `!` takes matches back. A match is packed whole."""
        key, paths = inputs["key"], set[str]()
        for pattern in inputs["path"].splitlines():
            matches = set(glob.glob(pattern.removeprefix("!"), include_hidden=True))
            paths = paths - matches if pattern.startswith("!") else paths | matches
        assert paths
        assert key not in self.github.caches and "," not in key and 0 < len(key) <= 512
        archive = self.github.root / f"{key}.tar"
        with tarfile.open(archive, "w") as files:
            for path in sorted(paths):
                files.add(path)
        self.github.caches[key] = inputs["path"], archive

    def cache_restore(self, inputs: dict[str, str]) -> dict[str, str]:
        for prefix in [inputs["key"], *inputs.get("restore-keys", "").splitlines()]:
            for key, (path, archive) in reversed(self.github.caches.items()):
                if key.startswith(prefix) and path == inputs["path"]:
                    subprocess.run(["tar", "-xf", archive, "-C", "/"], check=True)
                    return {"cache-hit": str(key == inputs["key"]).lower()}
        return {}

    def upload_artifact(self, inputs: dict[str, str]) -> None:
        files = [file for line in inputs["path"].split() for file in self.workspace.glob(line)]
        self.github.artifacts[inputs["name"]] = {file.name: file.read_bytes() for file in files}

    def download_artifact(self, inputs: dict[str, str]) -> None:
        assert inputs["merge-multiple"] == "true"
        for artifact in fnmatch.filter(self.github.artifacts, inputs["pattern"]):
            for name, content in self.github.artifacts[artifact].items():
                (self.workspace / name).write_bytes(content)

    def report(self, name: str = "fang.json") -> Any:
        return json.loads((self.workspace / name).read_text())

    def mutated(self) -> set[str]:
        return {mutant["path"] for mutant in self.report()["mutants"]}
