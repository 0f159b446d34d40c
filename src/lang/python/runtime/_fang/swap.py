"""Puts an edit into functions that already exist, by replacing their `__code__`."""

from __future__ import annotations

import ast
import gc
import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FunctionType

from _fang.wire import Swap

Key = tuple[str, int]


class LiveFunctions:
    """The functions of the files to be mutated, found once so that no fork has to search."""

    def __init__(self, paths: list[str]) -> None:
        self._by_path: dict[str, list[FunctionType]] = {path: [] for path in paths}
        self._as_written: dict[str, dict[Key, list[CodeType]]] = {}
        self._swapped: list[tuple[FunctionType, CodeType]] = []
        if not paths:
            return
        real_paths: dict[str, str] = {}
        for found in gc.get_objects():
            if type(found) is FunctionType:
                name = found.__code__.co_filename
                if name not in real_paths:
                    real_paths[name] = os.path.realpath(name)
                if real_paths[name] in self._by_path:
                    self._by_path[real_paths[name]].append(found)
        for path in filter(self._by_path.get, paths):
            with open(path, "rb") as file:
                self._as_written[path] = _code_objects(file.read(), path)

    def swap(self, edit: Swap) -> bool:
        """False where the result might differ from an import of the edited file."""
        functions = [
            function
            for function in self._by_path[edit["path"]]
            if edit["first_line"] <= function.__code__.co_firstlineno <= edit["line"]
        ]
        if not functions:
            return True
        filename = functions[0].__code__.co_filename
        before = _code_objects(edit["before"], filename)
        after = _code_objects(edit["after"], filename)
        if any(_free_names(before[key]) != _free_names(after[key]) for key in list(before)):
            after = _code_objects(_keeping_free_names(edit["after"], before), filename)
        for function in functions:
            old = function.__code__
            key = (old.co_name, old.co_firstlineno)
            if before[key] and before[key] == after[key]:
                continue
            # An import hook or a decorator may have rewritten the code, and twins cannot be told
            # apart.
            if self._as_written[edit["path"]][key] != [old]:
                return False
            if _free_names(after[key]) != [old.co_freevars]:
                return False
            function.__code__ = after[key][0]
            self._swapped.append((function, old))
        return True

    def toggle(self) -> bool:
        """Undo the swap, or redo it. False if there was none."""
        for index, (function, other) in enumerate(self._swapped):
            self._swapped[index] = (function, function.__code__)
            function.__code__ = other
        return bool(self._swapped)


def _code_objects(source: str | bytes | ast.Module, filename: str) -> dict[Key, list[CodeType]]:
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
