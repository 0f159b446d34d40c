"""Reads sources and their edits as JSON, and prints for each edit whether the code is the same."""

from __future__ import annotations

import dis
import json
import sys
import warnings
from collections.abc import Iterator
from types import CodeType

_PARTS = "argcount cellvars code exceptiontable flags freevars kwonlyargcount name varnames"


def essence(value: object) -> object:
    """All but positions and names. `repr` keeps 1 from 1.0 and True."""
    if not isinstance(value, CodeType):
        return repr(value)
    parts = [getattr(value, f"co_{part}", None) for part in _PARTS.split()]
    return parts, [essence(constant) for constant in value.co_consts]


def used_names(code: CodeType) -> list[object]:
    """Slower than `co_names`, which also lists those of code that can never run."""
    own = [it.argval for it in dis.get_instructions(code) if it.opcode in dis.hasname]
    return [own, *(used_names(it) for it in code.co_consts if isinstance(it, CodeType))]


def compiled(source: bytes, levels: range) -> list[CodeType] | None:
    try:
        return [compile(source.decode(), "", "exec", dont_inherit=True, optimize=n) for n in levels]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def is_same(ones: list[CodeType] | None, others: list[CodeType] | None) -> bool:
    if ones is None or others is None:
        return False
    pairs = zip(ones, others)
    return all(essence(a) == essence(b) and used_names(a) == used_names(b) for a, b in pairs)


def answers() -> Iterator[bool]:
    for source in json.load(sys.stdin.buffer):
        text = source["text"].encode()
        # A test may start Python with -O, which changes what `__debug__` compiles to.
        levels = range(2 if b"__debug__" in text else 1)
        original = compiled(text, levels)
        for [(start, end, replacement)] in source["edits"]:
            edited = text[:start] + replacement.encode() + text[end:]
            yield is_same(original, compiled(edited, levels))


warnings.simplefilter("ignore")
print(json.dumps(list(answers())))
