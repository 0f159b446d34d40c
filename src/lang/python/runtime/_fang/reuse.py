"""Runs the trials of many mutants in one process, which spares each the cost of a fork."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from time import process_time
from typing import Any

from _fang import probe
from _fang.first_state import FirstState
from _fang.forking import background_work
from _fang.recorder import EVERY_TEST, take_hits
from _fang.swap import LiveFunctions
from _fang.wire import Trial, Wire


class ReusedProcess:
    def __init__(
        self, wire: Wire, functions: LiveFunctions, state: FirstState, hits_path: str
    ) -> None:
        self._wire = wire
        self.state = state
        self._functions = functions
        self._hits = probe.share(hits_path)
        # The probe of the edit that is in effect.
        self._site: int | None = None
        self.has_missed_edit = False

    def serve(self, run_tests: Callable[[Trial], object]) -> None:
        """Returns once fang has no more trials, or this process is of no more use."""
        restore_generators = _saved_generators()
        while not self.has_missed_edit:
            self._wire.send("ready", cpu=process_time(), is_idle=not background_work())
            request, _ = self._wire.receive()
            if not (request and request["trial"]):
                return
            restore_generators()
            if refusal := self._run(request["trial"], run_tests):
                self._wire.send(refusal)
                return
        self._wire.send("unusable")

    def end_test(self) -> None:
        """A test shows nothing of an edit if a cached value or a child process has bypassed it."""
        if self._site is not None:
            self.has_missed_edit |= not self._hits[self._site]
            self._hits[self._site] = 0

    def _run(self, trial: Trial, run_tests: Callable[[Trial], object]) -> str | None:
        """Gives the event that says why it cannot."""
        file = self._functions.files.get(trial["path"])
        if not file:
            return "unusable"
        if trial["needs_first_state"] and not self.state.is_intact():
            return "stale"
        take_hits(self._hits)
        if not trial["swap"]:
            file.use_probes(True)
            run_tests(trial)
            file.use_probes(False)
            self._wire.send("hits", sites=take_hits(self._hits), owners=[EVERY_TEST])
            return None
        if refusal := self._functions.swap(trial["swap"]):
            return refusal
        self._site = trial["site"]
        run_tests(trial)
        self._site = None
        self._functions.toggle()
        return None


def _saved_generators() -> Callable[[], None]:
    """Each run must draw the numbers that a new fork would."""
    numpy: Any = sys.modules.get("numpy.random")
    own, numpys = random.getstate(), numpy and numpy.get_state()

    def restore() -> None:
        random.setstate(own)
        if numpy:
            numpy.set_state(numpys)

    return restore
