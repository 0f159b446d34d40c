"""Tells whether tests have changed what a module holds, without running any of its code."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from operator import is_
from typing import Any

_MAPPINGS = (dict, defaultdict, OrderedDict)
_SEQUENCES = (list, set, deque)


class ModuleState:
    """The globals, the attributes of the module's own classes and objects, and their containers."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        namespaces = [namespace, *_own_namespaces(namespace)]
        self._namespaces = [(names, list(names.values())) for names in namespaces]
        self._containers = [
            (items, list(items)) for names in namespaces for items in _containers(names)
        ]

    def is_intact(self) -> bool:
        for names, saved in self._namespaces:
            if len(names) < len(saved) or not all(map(is_, names.values(), saved)):
                return False
            # Python itself adds such names, as `__warningregistry__`.
            added = islice(names, len(saved), None) if len(names) > len(saved) else ()
            if not all(name.startswith("__") for name in added):
                return False
        return all(
            len(items) == len(saved) and all(map(is_, items, saved))
            for items, saved in self._containers
        )


def _own_namespaces(namespace: dict[str, Any]) -> Iterator[Mapping[str, Any]]:
    for value in namespace.values():
        kind = value if issubclass(type(value), type) else type(value)
        if type.__getattribute__(kind, "__dict__").get("__module__") == namespace.get("__name__"):
            with suppress(AttributeError):
                owner: Any = type if kind is value else object
                yield owner.__getattribute__(value, "__dict__")


def _containers(names: Mapping[str, Any]) -> Iterator[Collection[Any]]:
    for name, value in names.items():
        if not str(name).startswith("__"):
            if type(value) in _MAPPINGS:
                yield value.values()
            elif type(value) in _SEQUENCES:
                yield value
