"""Reads sources and their edits as JSON, and prints why each variant does not compile, or null."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Iterator


def refusal(source: str) -> dict[str, object] | None:
    try:
        compile(source, "<source>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return {"line": error.lineno, "reason": error.msg}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"line": None, "reason": f"{type(error).__name__}: {error}"}
    return None


def variants() -> Iterator[str]:
    """One at a time, since together they can be far larger than the sources."""
    for source in json.load(sys.stdin.buffer):
        text = source["text"].encode()
        for edits in source["edits"]:
            parts, done = [], 0
            for start, end, replacement in edits:
                parts += [text[done:start], replacement.encode()]
                done = end
            yield b"".join([*parts, text[done:]]).decode()


warnings.simplefilter("ignore")
print(json.dumps([refusal(variant) for variant in variants()]))
