"""A paused process forks one child for each job, and never runs a test itself."""

from __future__ import annotations

import contextlib
import gc
import os
import random
import sys
import warnings
from os import _exit, fork

from _fang.wire import Job, Wire


def is_safe() -> bool:
    """A fork would have neither this process's threads nor its children, which hold old code."""
    if len(sys._current_frames()) > 1:
        return False
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return True
    return False


def serve(wire: Wire) -> tuple[Wire, Job]:
    """Return only in a child, with its own socket and its job."""
    # The collector would otherwise write to, and so copy, every page in every child.
    gc.freeze()
    # `random` seeds itself anew after a fork, which would undo a seed set by the tests.
    random_state = random.getstate()
    while True:
        request, descriptor = wire.receive()
        if request is None:
            _exit(0)
        if descriptor is None:
            status = os.waitpid(request["reap"], 0)[1]
            wire.send("reaped", code=os.waitstatus_to_exitcode(status))
            continue
        _bury_the_dead()
        with warnings.catch_warnings():
            # Python warns of native threads too, whose libraries prepare for forks themselves.
            warnings.simplefilter("ignore")
            is_child = fork() == 0
        if is_child:
            os.setsid()
            random.setstate(random_state)
            return Wire(descriptor), request["job"]
        os.close(descriptor)


def _bury_the_dead() -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
