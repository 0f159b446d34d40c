"""Works out the value of an expression, but refuses wherever that could have a side effect."""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

from _fang import inert
from _fang.inert import Unobservable, plain

_OPERAND = "_fang_"
_LARGEST_FACTOR = 10_000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Div: operator.truediv,
    ast.Eq: operator.eq,
    ast.FloorDiv: operator.floordiv,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Invert: operator.invert,
    ast.LShift: operator.lshift,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Mod: operator.mod,
    ast.Mult: operator.mul,
    ast.NotEq: operator.ne,
    ast.Pow: operator.pow,
    ast.RShift: operator.rshift,
    ast.Sub: operator.sub,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_DISPLAYS: dict[type, Callable[..., Any]] = {ast.Tuple: tuple, ast.List: list, ast.Set: set}
_PURE_FUNCTIONS = {
    id(function)
    for function in (
        *(abs, all, any, bool, divmod, float, int, list, max, min, round, sorted, str, sum, tuple),
        *(math.ceil, math.floor, re.fullmatch, re.match, re.search),
    )
}
_SET_METHODS = {"intersection", "issubset", "issuperset", "union"}


class Evaluation:
    def __init__(
        self,
        frame: FrameType,
        texts: list[ast.expr],
        captured: dict[int, object],
        measured: set[ast.expr],
    ) -> None:
        """`measured` are the right sides of the comparisons that count for the gap."""
        self._measured = measured
        self._frame = frame
        self._texts = texts
        self.operands = captured
        self.has_read_names = False
        # The least distance between two numbers that were compared.
        self.gap: float | None = None

    def of(self, node: ast.expr | None) -> Any:
        if node is None:
            return None
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            return self._name(node.id)
        if isinstance(node, ast.Attribute):
            return inert.attribute(self.of(node.value), node.attr)
        if isinstance(node, ast.BoolOp):
            for operand in node.values[:-1]:
                value = self.of(operand)
                if inert.truth(value) == isinstance(node.op, ast.Or):
                    return value
            return self.of(node.values[-1])
        if isinstance(node, ast.UnaryOp):
            if isinstance(node.op, ast.Not):
                return not inert.truth(self.of(node.operand))
            return _OPERATORS[type(node.op)](plain(self.of(node.operand)))
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return _compute(node.op, plain(self.of(node.left)), plain(self.of(node.right)))
        if isinstance(node, ast.Compare):
            return self._chain(node)
        if isinstance(node, (ast.Tuple, ast.List, ast.Set)):
            items = [self.of(item) for item in node.elts]
            return _DISPLAYS[type(node)](plain(items) if isinstance(node, ast.Set) else items)
        if isinstance(node, ast.Slice):
            return slice(*(plain(self.of(part)) for part in (node.lower, node.upper, node.step)))
        if isinstance(node, ast.Subscript):
            return _indexable(self.of(node.value))[plain(self.of(node.slice), True)]
        if isinstance(node, ast.Call):
            return self._call(node)
        raise Unobservable("working it out could have side effects")

    def _name(self, name: str) -> Any:
        if name.startswith(_OPERAND):
            number = int(name[len(_OPERAND) :])
            # The original skipped it.
            if number not in self.operands:
                self.operands[number] = self.of(self._texts[number])
            return self.operands[number]
        self.has_read_names = True
        frame, code = self._frame, self._frame.f_code
        is_local = name in code.co_varnames + code.co_cellvars + code.co_freevars
        scopes = (
            [frame.f_locals] if is_local else [frame.f_locals, frame.f_globals, frame.f_builtins]
        )
        for scope in scopes:
            if name in scope:
                return scope[name]
        raise Unobservable(f"{name} has no value there")

    def _chain(self, node: ast.Compare) -> bool:
        left = self.of(node.left)
        for comparison, operand in zip(node.ops, node.comparators):
            right = self.of(operand)
            if operand in self._measured and {type(left), type(right)} <= inert.NUMBERS:
                gap = abs(_as_float(left) - _as_float(right))
                if math.isfinite(gap) and (self.gap is None or gap < self.gap):
                    self.gap = gap
            if not _compare(comparison, left, right):
                return False
            left = right
        return True

    def _call(self, node: ast.Call) -> Any:
        owner = self.of(node.func.value) if isinstance(node.func, ast.Attribute) else None
        arguments = [self.of(argument) for argument in node.args]
        named = {str(keyword.arg): plain(self.of(keyword.value)) for keyword in node.keywords}
        if isinstance(node.func, ast.Attribute):
            name = node.func.attr
            if name == "get" and type(owner) is dict and arguments:
                return owner.get(plain(arguments[0], True), *arguments[1:])
            is_set_method = type(owner) in (set, frozenset) and name in _SET_METHODS
            if type(owner) in (str, bytes, re.Pattern) or is_set_method:
                return getattr(plain(owner), name)(*plain(arguments), **named)
            if type(owner) is not ModuleType:
                raise Unobservable.because_of(owner)
        function = self.of(node.func)
        if function is len and len(arguments) == 1:
            return len(_indexable(arguments[0]))
        if function is isinstance and len(arguments) == 2:
            classes = arguments[1] if type(arguments[1]) is tuple else (arguments[1],)
            if all(type(kind) is type for kind in classes):
                return issubclass(type(arguments[0]), classes)
        if id(function) in _PURE_FUNCTIONS:
            return function(*plain(arguments), **named)
        raise Unobservable("working it out would call a function again")


def edited_comparisons(original: ast.expr, mutated: ast.expr) -> set[ast.expr]:
    """The right side of each comparison that the edit changes, or else of them all."""

    def links(tree: ast.expr) -> dict[ast.expr, list[str]]:
        return {
            right: [ast.dump(left), ast.dump(comparison), ast.dump(right)]
            for node in ast.walk(tree)
            if isinstance(node, ast.Compare)
            for left, comparison, right in zip(
                [node.left, *node.comparators], node.ops, node.comparators
            )
        }

    before, after = links(original).values(), links(mutated)
    return {right for right, link in after.items() if link not in before} or set(after)


def _as_float(number: Any) -> float:
    try:
        return float(number)
    except (OverflowError, ValueError):
        return math.inf


def _indexable(value: Any) -> Any:
    return value if type(value) in inert.CONTAINERS else plain(value)


def _compute(operation: ast.operator, left: Any, right: Any) -> Any:
    repeats = isinstance(operation, ast.Mult) and not {type(left), type(right)} <= inert.NUMBERS
    factors = [left, right] if repeats else [right] * isinstance(operation, (ast.Pow, ast.LShift))
    if any(type(factor) is int and factor > _LARGEST_FACTOR for factor in factors):
        raise Unobservable("its value would be too large")
    return _OPERATORS[type(operation)](left, right)


def _compare(comparison: ast.cmpop, left: Any, right: Any) -> bool:
    if isinstance(comparison, (ast.Is, ast.IsNot)):
        return (left is right) == isinstance(comparison, ast.Is)
    if isinstance(comparison, (ast.In, ast.NotIn)):
        holder = right if type(right) in (dict, set, frozenset) else plain(right, True)
        if type(holder) not in inert.CONTAINERS:
            plain(holder)
        return (plain(left, True) in holder) == isinstance(comparison, ast.In)
    for_equality = isinstance(comparison, (ast.Eq, ast.NotEq))
    return bool(_OPERATORS[type(comparison)](plain(left, for_equality), plain(right, for_equality)))
