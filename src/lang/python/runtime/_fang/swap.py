"""Puts an edit into functions that already exist, by replacing their `__code__`."""

from __future__ import annotations

import ast
import gc
import os
import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import NamedTuple

from _fang.wire import ProbedFile, Swap

Key = tuple[str, int]


class Function(NamedTuple):
    # In the file as the user wrote it.
    key: Key
    live: FunctionType
    imported: CodeType
    # None if an import hook or a decorator has rewritten the code.
    plain: CodeType | None
    # Whether another function has the same key, as two lambdas on one line do.
    has_twin: bool


class LiveFile:
    """The functions of one file that was imported with probes. They get their plain code back."""

    def __init__(self, file: ProbedFile, found: list[FunctionType]) -> None:
        self._filename = found[0].__code__.co_filename
        probed = _code_objects(file["probed"], self._filename)
        plain = _code_objects(file["plain"], self._filename)
        added_lines = file["probed"].count("\n") - file["plain"].count("\n")
        self._functions = []
        for live in found:
            code = live.__code__
            key = (code.co_name, code.co_firstlineno - added_lines)
            twins = probed[code.co_name, code.co_firstlineno]
            own = plain[key][twins.index(code)] if _is_among(code, twins, plain[key]) else None
            self._functions.append(Function(key, live, code, own, len(twins) > 1))
        self._functions.sort(key=lambda it: it.key[1])
        self._lines = [it.key[1] for it in self._functions]
        self.use_probes(False)

    def use_probes(self, is_probed: bool) -> None:
        for _, live, imported, plain, _ in self._functions:
            if plain:
                live.__code__ = imported if is_probed else plain

    def swaps(self, edit: Swap) -> list[tuple[FunctionType, CodeType]] | str:
        """Or the event that says why the result might differ from an import of the edited file."""
        first = bisect_left(self._lines, edit["first_line"])
        functions = self._functions[first : bisect_right(self._lines, edit["line"])]
        if not functions:
            return []
        lead = "\n" * edit["blank_lines"]
        before = _code_objects(lead + edit["before"], self._filename)
        after = _code_objects(lead + edit["after"], self._filename)
        if any(_free_names(before[key]) != _free_names(after[key]) for key in list(before)):
            tree = _keeping_free_names(lead + edit["after"], before)
            after = _code_objects(tree, self._filename)
        swaps = []
        for key, live, _, plain, has_twin in functions:
            if before[key] and before[key] == after[key]:
                continue
            if not plain:
                return "rewritten"
            if has_twin or _free_names(after[key]) != [plain.co_freevars]:
                return "unusable"
            swaps.append((live, after[key][0]))
        return swaps


class LiveFunctions:
    """The functions of the files to be mutated, found once so that no fork has to search."""

    def __init__(self, files: list[ProbedFile]) -> None:
        self.files: dict[str, LiveFile] = {}
        self._last_edit: Swap | None = None
        # Each function of the last edit, with the code that it does not have now.
        self._others: list[tuple[FunctionType, CodeType]] = []
        if files:
            found = _functions_by_path()
            for file in files:
                if file["path"] in found:
                    self.files[file["path"]] = LiveFile(file, found[file["path"]])

    def swap(self, edit: Swap) -> str | None:
        """Gives the event that says why it cannot. Any earlier swap must have been undone."""
        if edit != self._last_edit:
            file = self.files.get(edit["path"])
            swaps = file.swaps(edit) if file else []
            if isinstance(swaps, str):
                return swaps
            self._last_edit, self._others = edit, swaps
        self.toggle()
        return None

    def toggle(self) -> bool:
        """Undo the swap, or redo it. False if there was none."""
        for index, (function, other) in enumerate(self._others):
            self._others[index] = (function, function.__code__)
            function.__code__ = other
        return bool(self._others)


def _functions_by_path() -> dict[str, list[FunctionType]]:
    # The collector does not list what an earlier pause has frozen.
    gc.unfreeze()
    by_name = defaultdict(list)
    for found in gc.get_objects():
        if type(found) is FunctionType:
            by_name[found.__code__.co_filename].append(found)
    by_path = defaultdict(list)
    for name, functions in by_name.items():
        by_path[os.path.realpath(name)].extend(functions)
    return by_path


def _is_among(code: CodeType, probed: list[CodeType], plain: list[CodeType]) -> bool:
    """Whether the code is the file's own, and has a plain form with the same closure."""
    return code in probed and _free_names(probed) == _free_names(plain)


def _code_objects(source: str | ast.Module, filename: str) -> dict[Key, list[CodeType]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = compile(source, filename, "exec", dont_inherit=True)
    found = defaultdict(list)
    for code in _nested(module):
        found[code.co_name, code.co_firstlineno].append(code)
    return found


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _free_names(codes: list[CodeType]) -> list[tuple[str, ...]]:
    return [code.co_freevars for code in codes]


def _keeping_free_names(source: str, before: dict[Key, list[CodeType]]) -> ast.Module:
    """Mention each closure variable in dead code: a function cannot change its closure."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first_line = min([node.lineno, *(d.lineno for d in node.decorator_list)])
            for names in _free_names(before[node.name, first_line]):
                mention = ast.Tuple([ast.Name(name, ast.Load()) for name in names], ast.Load())
                node.body.append(ast.If(ast.Constant(False), [ast.Expr(mention)], []))
    return ast.fix_missing_locations(tree)
