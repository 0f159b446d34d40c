"""Reads sources and their edits as JSON, and prints for each edit whether the code stays the same."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Iterator
from types import CodeType

_PARTS = "argcount cellvars code exceptiontable flags freevars kwonlyargcount name names varnames"


def essence(value: object) -> object:
    """Everything but positions. `repr` keeps 1 from 1.0 and True."""
    if not isinstance(value, CodeType):
        return repr(value)
    parts = [getattr(value, f"co_{part}", None) for part in _PARTS.split()]
    return parts, [essence(constant) for constant in value.co_consts]


def compiled(source: bytes, levels: range) -> object:
    try:
        text = source.decode()
        return [essence(compile(text, "", "exec", dont_inherit=True, optimize=n)) for n in levels]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return object()


def answers() -> Iterator[bool]:
    for source in json.load(sys.stdin.buffer):
        text = source["text"].encode()
        # A test may start Python with -O, which changes what `__debug__` compiles to.
        levels = range(2 if b"__debug__" in text else 1)
        original = compiled(text, levels)
        for [(start, end, replacement)] in source["edits"]:
            yield compiled(text[:start] + replacement.encode() + text[end:], levels) == original


warnings.simplefilter("ignore")
print(json.dumps(list(answers())))
