"""Watches the unmutated code at each survivor, and notes whether the edit would have mattered.

`explain.rs` writes the calls and the plan, and `observations.rs` reads the notes.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import json
import os
from json import JSONEncoder
from os import write
from sys import _getframe
from types import FrameType, FunctionType, MethodType
from typing import TypedDict, TypeVar

from _fang import inert, probe
from _fang.evaluation import Evaluation, edited_comparisons
from _fang.inert import Unobservable

Value = TypeVar("Value")
_encode = JSONEncoder().encode
# Enough to name a few tests.
_MOST_DIFFERENCES = 3
# Beyond this, working out the mutated value would slow a hot loop down too much.
_MOST_EVALUATIONS = 20_000
_LONGEST_OPERAND = 40
_HASHED = frozenset({type(None), bool, int, str, bytes})


class ProbeSpec(TypedDict):
    original: str
    mutated: str
    operands: list[str]
    is_condition: bool
    is_result: bool
    keyword: str


def install(folder: str, hits: str) -> None:
    if not hasattr(builtins, "__fang_observer__"):
        vars(builtins)["__fang_observer__"] = Observer(folder, hits)


class Subject:
    def __init__(self, spec: ProbeSpec) -> None:
        self.spec = spec
        self.trees: list[ast.expr] = []
        self.measured: set[ast.expr] = set()
        self.differences = 0
        self.evaluations = 0
        self.has_doubt = False
        self.known_same: set[tuple[object, ...]] = set()
        self.noted: list[list[tuple[str, str]]] = []
        self.gap = float("inf")


class Observer:
    def __init__(self, folder: str, hits: str) -> None:
        with open(os.path.join(folder, "plan"), "rb") as plan:
            self._subjects = [Subject(spec) for spec in json.load(plan)]
        self._counters = memoryview(probe.share(os.path.join(folder, "counters"))).cast("Q")
        self._notes = os.open(os.path.join(folder, "notes"), os.O_WRONLY | os.O_APPEND)
        self._hits = probe.share(hits)
        # By frame and subject, since evaluations nest and interleave.
        self._captured: dict[tuple[int, int], dict[int, object]] = {}

    def begin(self, number: int) -> int:
        self._begin(number, _getframe(1), {})
        return number

    def see(self, number: int, operand: int, value: Value) -> Value:
        captured = self._captured.get((id(_getframe(1)), number))
        if captured is not None:
            captured[operand] = value
        return value

    def end(self, number: int, value: Value) -> Value:
        self._end(number, _getframe(1), value)
        return value

    def callee(self, number: int, callee: Value) -> Value:
        self._begin(number, _getframe(1), {0: callee})
        return callee

    def argument(self, number: int, value: Value) -> Value:
        self._end(number, _getframe(1), value)
        return value

    def _begin(self, number: int, frame: FrameType, captured: dict[int, object]) -> None:
        if self._hits[number] or self._subjects[number].differences >= _MOST_DIFFERENCES:
            self._captured.pop((id(frame), number), None)
        else:
            self._counters[2 * number] += 1
            self._captured[id(frame), number] = captured

    def _end(self, number: int, frame: FrameType, value: object) -> None:
        captured = self._captured.pop((id(frame), number), None)
        if captured is None:
            return
        self._counters[2 * number + 1] += 1
        subject = self._subjects[number]
        key = (*captured, *map(type, captured.values()), *captured.values())
        is_hashed = _HASHED.issuperset(map(type, captured.values()))
        if is_hashed and key in subject.known_same:
            return
        try:
            subject.evaluations += 1
            if subject.evaluations > _MOST_EVALUATIONS:
                raise Unobservable("it runs too often to watch")
            if subject.spec["keyword"] == "**":
                if inert.truth(value):
                    self._mark(number, note="skipped")
            elif subject.spec["keyword"]:
                self._compare_with_default(number, captured[0], value)
            elif self._compare(number, frame, captured, value) and is_hashed:
                subject.known_same.add(key)
        except Exception as error:
            if not subject.has_doubt:
                subject.has_doubt = True
                reason = str(error) if type(error) is Unobservable else "it cannot be worked out"
                self._note(number, note="unknown", reason=reason)

    def _compare(
        self, number: int, frame: FrameType, captured: dict[int, object], value: object
    ) -> bool:
        """True if these operands alone make the two versions agree."""
        subject = self._subjects[number]
        spec = subject.spec
        if not subject.trees:
            texts = [spec["original"], spec["mutated"], *spec["operands"]]
            subject.trees = [ast.parse(f"({text}\n)", mode="eval").body for text in texts]
            subject.measured = edited_comparisons(subject.trees[0], subject.trees[1])
        original, mutated, *operands = subject.trees
        evaluation = Evaluation(frame, operands, captured, subject.measured)
        if not spec["is_result"]:
            value = evaluation.of(original)
        try:
            other = evaluation.of(mutated)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            # Only if the original works out is the error the edit's, and not a gap in this model.
            evaluation.of(original)
            self._differed(number, inert.shown(value), type(error).__name__)
            return False
        if spec["is_condition"]:
            other = inert.truth(other)
        if not inert.is_same(value, other):
            self._differed(number, inert.shown(value), inert.shown(other))
            return False
        self._note_same(number, evaluation)
        return not evaluation.has_read_names

    def _compare_with_default(self, number: int, callee: object, value: object) -> None:
        unknown = Unobservable("what the call does without that argument is not known")
        if type(callee) not in (FunctionType, MethodType) and type not in type(callee).__mro__:
            raise unknown
        assert callable(callee)
        try:
            parameters = inspect.signature(callee).parameters
        except ValueError:
            raise unknown from None
        parameter = parameters.get(self._subjects[number].spec["keyword"])
        if parameter is None or parameter.default is parameter.empty:
            self._mark(number, note="skipped")
        elif not inert.is_same(value, parameter.default):
            self._differed(number, inert.shown(value), inert.shown(parameter.default))

    def _note_same(self, number: int, evaluation: Evaluation) -> None:
        subject, gap = self._subjects[number], evaluation.gap
        if (gap is None and len(subject.noted) > 1) or (gap is not None and gap >= subject.gap):
            return
        texts = subject.spec["operands"]
        shown = [
            (texts[at], inert.shown(value)) for at, value in sorted(evaluation.operands.items())
        ]
        operands = [
            (text, value)
            for text, value in dict.fromkeys(shown)
            if value and len(text) <= _LONGEST_OPERAND
        ]
        if gap is not None:
            subject.gap = gap
        elif operands in subject.noted:
            return
        else:
            subject.noted.append(operands)
        self._note(number, note="same", operands=operands, gap=gap)

    def _differed(self, number: int, before: str | None, after: str | None) -> None:
        self._mark(number, note="differed", before=before, after=after)

    def _mark(self, number: int, **fields: object) -> None:
        self._subjects[number].differences += 1
        self._hits[number] = 1
        self._note(number, **fields)

    def _note(self, number: int, **fields: object) -> None:
        write(self._notes, (_encode([number, fields]) + "\n").encode("ascii"))
