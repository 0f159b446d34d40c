"""What a step reads from the runner and hands back to it."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

PREFIX = "FANG_ACTION_"
GATE_FAILED = 1
UNMEASURED = 2


class Problem(Exception):
    """Why the action cannot go on, and what to do next."""


def given(name: str) -> str:
    """Return a value that action.yml passes to this step."""
    return os.environ.get(PREFIX + name.upper().replace("-", "_"), "").strip()


def given_lines(name: str) -> list[str]:
    return [line.strip() for line in given(name).splitlines() if line.strip()]


def project() -> Path:
    folder = Path(given("path")).resolve()
    if not folder.is_dir():
        raise Problem(
            f"`path` is `{given('path')}`, which is not a folder. "
            "Run actions/checkout first, and name a folder of the repository."
        )
    return folder


def project_name() -> str:
    """Return the same text for every spelling of `path`, on every runner."""
    return os.path.relpath(Path(given("path")).resolve())


def event(*keys: str) -> Any:
    """Return a field of the event that started the workflow, or None."""
    value = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def set_output(name: str, value: object) -> None:
    end = uuid.uuid4().hex
    append("GITHUB_OUTPUT", f"{name}<<{end}\n{'' if value is None else value}\n{end}")


def append(variable: str, text: str) -> None:
    """Add a line to the runner's file that the environment variable names."""
    with open(os.environ[variable], "a", encoding="utf-8", errors="replace") as file:
        print(text, file=file)


def annotate(level: str, message: str, title: str = "fang") -> None:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title={title}::{escaped}", flush=True)


@contextlib.contextmanager
def commands_stopped() -> Iterator[None]:
    """Keep the runner from taking source code and test output for workflow commands."""
    token = uuid.uuid4().hex
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"::{token}::", flush=True)


def report_failure(message: str) -> None:
    """Say on the run's page why there is no verdict."""
    annotate("error", message, "fang could not measure")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", message))])
    append("GITHUB_STEP_SUMMARY", f"## fang could not measure\n\n{fence}\n{message}\n{fence}\n")


def step(work: Callable[[], int | None]) -> NoReturn:
    try:
        sys.exit(work())
    except Problem as problem:
        report_failure(str(problem))
    except Exception as error:  # A crash exits 1, which means a failed gate
        report_failure(f"The action failed: {type(error).__name__}: {error}")
    sys.exit(UNMEASURED)
