"""Runs fang, publishes what it found, and only then exits with its verdict."""

from __future__ import annotations

import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import caches
import workflow
from command import Command
from workflow import GATE_FAILED, UNMEASURED, Problem

# fang indents all source code and test output, so only its own commands start a line.
ANNOTATION = re.compile(r"::(error|warning|notice)[ :]")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# The tests run hundreds of times, mostly on broken code, and must not write to these.
RUNNER_FILES = ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")
LONGEST_CAUSE = 8000


def main() -> int:
    if (comment := workflow.given("comment")).lower() not in ("", "true", "false"):
        raise Problem(f"`comment` is `{comment}`. Set it to true or false.")
    command = Command(Path(tempfile.mkdtemp(prefix="fang-", dir=os.environ["RUNNER_TEMP"])))
    verdicts = caches.verdict_file(workflow.project())
    # What an earlier step left in these files is not this run's result.
    before = {file: stamp(file) for file in (command.json, command.markdown, verdicts)}
    code, log = execute(command.words())
    written = {file for file in before if stamp(file) not in (None, before[file])}

    is_measured = code in (0, GATE_FAILED)
    workflow.set_output("exit-code", code if is_measured else UNMEASURED)
    if verdicts in written and not workflow.given("merge"):
        workflow.set_output("has-new-verdicts", "true")
    if command.json in written:
        set_report_outputs(json.loads(command.json.read_bytes()))
    if not is_measured:
        workflow.report_failure(cause(code, log))
    if command.markdown in written:
        workflow.append("GITHUB_STEP_SUMMARY", command.markdown.read_text(encoding="utf-8"))
        if is_measured:
            workflow.set_output("result-file", command.markdown.absolute())
    return code if is_measured else UNMEASURED


def stamp(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file.is_file() else None


def execute(words: list[str]) -> tuple[int, str]:
    """Return fang's exit code and what it printed, which is also shown as it comes."""
    # Tests and cached verdicts depend on these, so they hold no input and nothing that varies.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(workflow.PREFIX)}
    environment.update(dict.fromkeys(RUNNER_FILES, os.devnull))
    annotations, log = [], []
    with workflow.commands_stopped():
        print(shlex.join(words), flush=True)
        with subprocess.Popen(
            words,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as fang:
            # An interrupted fang still reports and caches what it has finished.
            for interrupt in (signal.SIGINT, signal.SIGTERM):
                signal.signal(interrupt, lambda number, _: fang.send_signal(number))
            for line in fang.stdout or ():
                if ANNOTATION.match(line):
                    annotations.append(line)
                else:
                    log.append(line)
                    print(line, end="", flush=True)
    print("".join(annotations), end="", flush=True)
    return fang.returncode, COLOUR.sub("", "".join(log))


def set_report_outputs(report: dict[str, Any]) -> None:
    workflow.set_output("score", None if report["score"] is None else f"{report['score']:g}")
    workflow.set_output("grade", report["grade"])
    workflow.set_output("survivors", report["counts"]["survived"] + report["counts"]["unreached"])
    workflow.set_output("lost-kills", len(report.get("lost_kills", [])))
    # The builds are saved once for each set of dependencies, so only after they were made.
    if any(
        mutant["path"].endswith(".rs") and not mutant["cached"] and mutant["status"] != "not_run"
        for mutant in report["mutants"]
    ):
        workflow.set_output("has-built-rust", "true")


def cause(code: int, log: str) -> str:
    if error := re.search(r"^error: (.*)", log, re.MULTILINE | re.DOTALL):
        return error[1].strip()[:LONGEST_CAUSE]
    if code in (128 + signal.SIGINT, 128 + signal.SIGTERM):
        return "fang was interrupted. Set `budget` to stay within the job's time limit."
    return f"fang ended with status {code}. See the log of this step."


if __name__ == "__main__":
    workflow.step(main)
