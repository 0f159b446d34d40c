"""Reads a JSON list of sources, and prints for each why it does not compile, or null."""

from __future__ import annotations

import json
import sys
import warnings


def refusal(source: str) -> dict[str, object] | None:
    try:
        compile(source, "<source>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return {"line": error.lineno, "reason": error.msg}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"line": None, "reason": f"{type(error).__name__}: {error}"}
    return None


warnings.simplefilter("ignore")
print(json.dumps([refusal(source) for source in json.load(sys.stdin.buffer)]))
