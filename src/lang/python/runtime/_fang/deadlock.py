"""Notices when an asyncio loop is about to wait for something that nothing can bring about."""

from __future__ import annotations

import sys
from collections.abc import Callable

# Bound now, because tests patch the modules later.
from io import FileIO
from os import getpid, listdir
from signal import ITIMER_REAL, SIGALRM, getitimer, getsignal
from typing import Any


def watch(report: Callable[[], object]) -> None:
    """Only if asyncio is loaded."""
    loop_class = getattr(sys.modules.get("asyncio.base_events"), "BaseEventLoop", None)
    if not loop_class:
        return
    run_once = loop_class._run_once

    def watched(loop: Any) -> None:
        # A thread may add a callback just before it ends, so the loop is looked at again.
        if _is_idle(loop) and _has_no_waker(loop) and _is_idle(loop):
            report()
        run_once(loop)

    loop_class._run_once = watched


def _is_idle(loop: Any) -> bool:
    return not (loop._ready or loop._stopping) and all(it.cancelled() for it in loop._scheduled)


def _has_no_waker(loop: Any) -> bool:
    try:
        selector = loop._selector
        is_standard = type(selector).__module__ == "selectors" and "select" not in vars(selector)
        # The one descriptor is the loop's own, through which threads and signals wake it.
        if not is_standard or len(selector.get_map()) > 1 or loop._signal_handlers:
            return False
        if len(sys._current_frames()) > 1 or len(listdir("/proc/self/task")) > 1 or _has_alarm():
            return False
        with FileIO(f"/proc/self/task/{getpid()}/children") as children:
            return not children.read()
    except (AttributeError, OSError):
        return False


def _has_alarm() -> bool:
    """That of pytest-timeout could only fail the test."""
    owner = getattr(getsignal(SIGALRM), "__module__", None)
    return getitimer(ITIMER_REAL)[0] > 0 and owner != "pytest_timeout"
