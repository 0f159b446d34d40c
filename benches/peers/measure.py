"""Times one command, with all its descendants."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Command = Sequence["str | Path"]

# Either would slow down the peers.
_UNSET = ("PYTHONDONTWRITEBYTECODE", "RUST_BACKTRACE")
_SECONDS_TO_TIDY_UP = 5


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    # Of the largest single process.
    peak_mb: float
    # Of the command's own process, where Linux tells.
    own_peak_mb: float
    # At a time limit, so the figures are lower bounds.
    was_stopped: bool
    # After how many seconds the output first matched a pattern.
    first_match: float | None = None


def run(
    command: Command,
    folder: Path,
    variables: Mapping[str, str] | None = None,
    exit_codes: Sequence[int] = (0,),
    limit: float | None = None,
    pattern: re.Pattern[str] | None = None,
) -> Cost:
    environment = {name: value for name, value in os.environ.items() if name not in _UNSET}
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        child = subprocess.Popen(
            command,
            cwd=folder,
            env={**environment, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=limit is not None,
        )
        own_peaks, has_ended = [0.0], threading.Event()
        threading.Thread(target=_watch_memory, args=(child.pid, own_peaks, has_ended)).start()
        matches: list[float] = []
        if pattern:
            watched = (log.fileno(), pattern, matches, has_ended)
            threading.Thread(target=_watch_output, args=watched).start()
        if limit is not None:
            threading.Thread(target=_stop_after, args=(limit, child.pid, has_ended)).start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        finally:
            has_ended.set()
        wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        was_stopped = limit is not None and wall >= limit
        if child.returncode not in exit_codes and not was_stopped:
            log.seek(0)
            output = log.read().decode(errors="replace")[-2000:]
            raise Failure(f"`{' '.join(map(str, command))}` exited {child.returncode}:\n{output}")
    cpu = usage.ru_utime + usage.ru_stime
    memory = (usage.ru_maxrss / 1024, max(own_peaks))
    first_match = matches[0] - began if matches else None
    return Cost(min(wall, limit or wall), cpu, *memory, was_stopped, first_match)


def _watch_output(
    log: int, pattern: re.Pattern[str], matches: list[float], has_ended: threading.Event
) -> None:
    while not (matches or has_ended.wait(0.05)):
        with contextlib.suppress(OSError):
            if pattern.search(os.pread(log, os.fstat(log).st_size, 0).decode(errors="replace")):
                matches.append(time.perf_counter())


def _stop_after(limit: float, group: int, has_ended: threading.Event) -> None:
    """As Ctrl-C would, so that the tool ends its mutants; they would slow down the next run."""
    has_ended.wait(limit)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGINT)
        has_ended.wait(_SECONDS_TO_TIDY_UP)
        os.killpg(group, signal.SIGKILL)


def _watch_memory(process: int, peaks: list[float], has_ended: threading.Event) -> None:
    while not has_ended.wait(0.05):
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{process}/status").read_text()
            peaks.append(int(status.split("VmHWM:")[1].split()[0]) / 1024)


class Failure(Exception):
    """A command gave no measurement."""


def middle(items: Iterable[T], key: Callable[[T], float]) -> T:
    """A real run, so that its figures belong together."""
    ordered = sorted(items, key=key)
    return ordered[len(ordered) // 2]


def median_wall(measure: Callable[[], Cost], repeats: int) -> float:
    return statistics.median(measure().wall for _ in range(repeats))
