"""Tells the driver of each source file just before it is read and run.

`warnings` passes over frames from files with "importlib" and "_bootstrap" in their name, so with
this name a warning at import is still charged to the importer.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any


def watch(loader_class: Any, loading: Callable[[str], AbstractContextManager[None]]) -> None:
    exec_module = loader_class.exec_module

    def watched(loader: object, module: ModuleType) -> None:
        path = getattr(loader, "path", None) or getattr(module, "__file__", None)
        with loading(str(path)):
            exec_module(loader, module)

    loader_class.exec_module = watched
