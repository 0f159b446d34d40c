"""Tells whether tests have changed what the project's modules hold, without running their code.

It follows globals, classes, closures, default arguments, the project's objects and all collections.
It does not look into the other objects of libraries, whose caches change with every first use.
"""

from __future__ import annotations

import builtins
import functools
import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, MutableMapping, MutableSequence, MutableSet
from contextlib import suppress
from gc import get_referents, is_tracked
from itertools import chain
from operator import is_, length_hint, methodcaller
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    GeneratorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any

# Types go by their ids, since a metaclass may define equality, and no hash.
_VALUES = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes)))
_CONTAINERS = frozenset(map(id, (dict, list, set, deque)))
_COLLECTIONS = _CONTAINERS.union(map(id, (MutableMapping, MutableSequence, MutableSet)))
# These never change, but what they hold may.
_WRAPPERS = frozenset(
    map(id, (tuple, frozenset, staticmethod, classmethod, property, functools.partial))
).union(map(id, (MethodType, BuiltinMethodType, MethodWrapperType, map, filter, zip)))
# The objects of these modules hold only what their users put in.
_PLAIN_MODULES = frozenset({"types", "argparse", "queue", "itertools", "_thread", "unittest.mock"})
_CACHED_FUNCTION = type(functools.cache(len))
_SEQUENCES: tuple[Any, ...] = ([], (), range(0), "", "\xe9", b"", {}, {}.values(), {}.items())
_ITERATORS: tuple[object, ...] = (*map(iter, (*_SEQUENCES, set())), reversed([]), reversed(()))
# By module and name, the types that keep their state in C, and how to read it.
_READERS: dict[tuple[str, str], Callable[[Any], object]] = {
    ("builtins", "bytearray"): bytes,
    **{("builtins", type(it).__name__): length_hint for it in _ITERATORS},
    ("builtins", "enumerate"): lambda it: it.__reduce__()[1][1],
    ("itertools", "count"): repr,
    ("random", "Random"): methodcaller("getstate"),
    ("_contextvars", "ContextVar"): lambda it: id(it.get(None)),
    # From Python 3.10 the collector lists them, and `database_state.py` takes over.
    ("sqlite3", "Connection"): lambda it: is_tracked(it) or it.total_changes,
    ("_io", "StringIO"): methodcaller("tell"),
    ("_io", "BytesIO"): methodcaller("tell"),
}
# With more, a new process costs less than a comparison.
_MOST_OBJECTS = 100_000
# So many objects are compared in one call, at the speed of C.
_BATCH = 64
# Its one referent parts those of two objects.
_BOUNDARY = (object(),)
_MISSING = object()


class ModuleState:
    def __init__(self, root: str) -> None:
        self._root = root + os.sep
        self._known_modules: set[str] = set()
        self._own_modules: set[str] = set()
        # By id. It keeps them alive, so that no id comes twice.
        self._seen: dict[int, object] = {id(it): it for it in (sys.modules, vars(builtins))}
        self._batches: list[_Batch] = []
        self._readings: list[tuple[Callable[[], object], object]] = []
        self.watch_new_modules()

    def watch_new_modules(self) -> None:
        modules = []
        for name in sys.modules.keys() - self._known_modules:
            self._known_modules.add(name)
            module = sys.modules.get(name)
            # Asking a lazy module for an attribute would import it.
            if issubclass(type(module), ModuleType) and self._is_own_file(_names(module)):
                self._own_modules.add(name)
                modules.append(module)
        self.watch(modules)

    def watch(self, objects: Iterable[object]) -> None:
        """These, and all that they hold, are in their first state."""
        pending = list(objects)
        found: list[_Holder] = []
        while pending and len(self._seen) < _MOST_OBJECTS:
            it = pending.pop()
            if id(type(it)) not in _VALUES and id(it) not in self._seen:
                self._seen[id(it)] = it
                pending += self._visit(it, found)
        self._batches += (_Batch(found[at : at + _BATCH]) for at in range(0, len(found), _BATCH))

    def save(self) -> None:
        """The present state becomes the first."""
        self.watch_new_modules()
        for batch in list(self._batches):
            if batch.has_changed():
                for holder in batch.holders:
                    holder.save()
                    self.watch(holder.parts())
                batch.save()
        self._readings = [(read, read()) for read, _ in self._readings]

    def is_intact(self) -> bool:
        """It only compares. An emptied cache or registry would be a state that no process has."""
        if len(self._seen) >= _MOST_OBJECTS:
            return False
        replacements: list[object] = []
        for batch in self._batches:
            if batch.has_changed():
                if not all(it.is_as_saved(replacements) for it in batch.holders):
                    return False
                batch.save()
        self.watch(replacements)
        return all(read() == saved for read, saved in self._readings)

    def defines(self, function: object) -> bool:
        return getattr(function, "__module__", None) in self._own_modules

    def _is_own_file(self, names: dict[str, Any]) -> bool:
        file = names.get("__file__")
        is_inside = type(file) is str and os.path.abspath(file).startswith(self._root)
        return is_inside and "site-packages" not in str(file)[len(self._root) :]

    def _visit(self, it: Any, found: list[_Holder]) -> Iterable[object]:
        """Adds what can change to `found`, and gives the objects to visit next."""
        kind = type(it)
        if id(kind) in _WRAPPERS:
            return get_referents(it)
        if id(kind) in _CONTAINERS or kind is CellType or kind is defaultdict:
            found.append(_Dictionary(it) if issubclass(kind, dict) else _Holder(it))
            return found[-1].parts()
        if issubclass(kind, ModuleType):
            is_own = self._is_own_file(_names(it))
            return self._visit_names(_names(it), found) if is_own else ()
        if issubclass(kind, type):
            return self._visit_class(it, found) if _module(it) in self._own_modules else ()
        if kind is FunctionType:
            if not self._own_modules.isdisjoint((it.__module__, it.__globals__.get("__name__"))):
                parts = (it.__defaults__, it.__kwdefaults__, it.__closure__)
                return (*parts, *self._visit_names(vars(it), found))
            return ()
        if kind is _CACHED_FUNCTION:
            return self._visit_cache(it) if it.__module__ in self._own_modules else ()
        if read := _READERS.get((_module(kind), type.__getattribute__(kind, "__name__"))):
            self._add_reading(functools.partial(_reading, read, it))
            return ()
        if not self._is_transparent(kind):
            return ()
        # This comes first, since an object may get its dictionary only now.
        attributes = self._visit_names(_names(it), found)
        found.append(_Holder(it))
        return (*attributes, *found[-1].parts())

    def _is_transparent(self, kind: type) -> bool:
        module = _module(kind)
        if module in self._own_modules or module in _PLAIN_MODULES or kind is GeneratorType:
            return True
        is_collection = not _COLLECTIONS.isdisjoint(map(id, _bases(kind)))
        return is_collection and module not in ("os", "weakref")

    def _visit_names(
        self, names: dict[str, Any], found: list[_Holder], test_class: type | None = None
    ) -> list[object]:
        self._seen[id(names)] = names
        found.append(_Namespace(names, test_class))
        return found[-1].parts()

    def _visit_class(self, it: type, found: list[_Holder]) -> Iterable[object]:
        inherited = [_class_names(base) for base in _bases(it)]
        has_set_up = any("setUpClass" in names or "setup_class" in names for names in inherited)
        return (*_bases(it), *self._visit_names(inherited[0], found, it if has_set_up else None))

    def _visit_cache(self, it: Any) -> Iterable[object]:
        # The project may have replaced the attribute of this name.
        read = functools.partial(_CACHED_FUNCTION.cache_info, it)
        self._add_reading(lambda: read().currsize and read().misses)
        return get_referents(it) if read().currsize else [vars(it).get("__wrapped__")]

    def _add_reading(self, read: Callable[[], object]) -> None:
        self._readings.append((read, read()))


class _Holder:
    """An object that can change, and what it held at first."""

    def __init__(self, subject: Any) -> None:
        self.subject = subject
        # The collector does not list keys that are strings.
        self.keys: Iterable[object] = dict.keys(subject) if issubclass(type(subject), dict) else ()
        self.save()

    def save(self) -> None:
        self._saved = self.parts()

    def parts(self) -> list[object]:
        return [*get_referents(self.subject), *self.keys]

    def is_as_saved(self, replacements: list[object]) -> bool:
        now = self.parts()
        pairs = zip(self._saved, now)
        return len(now) == len(self._saved) and all(_is_same(*it, replacements) for it in pairs)


class _Dictionary(_Holder):
    def parts(self) -> list[object]:
        return list(chain.from_iterable(self.subject.items()))


class _Namespace(_Holder):
    """The attributes of a module, class, function or object."""

    def __init__(self, names: dict[str, Any], test_class: type | None) -> None:
        self.subject, self.keys, self._test_class = names, (), test_class
        self.save()

    def save(self) -> None:
        self._first = dict(self.subject)

    def parts(self) -> list[object]:
        items = self.subject.items()
        return [it for name, it in items if type(it) is FunctionType or not _is_special(name)]

    def is_as_saved(self, replacements: list[object]) -> bool:
        now, first = self.subject, self._first
        return all(self._may_gain(name) for name in now.keys() - first.keys()) and all(
            _is_same(it, now.get(name, _MISSING), replacements) or name == "__warningregistry__"
            for name, it in first.items()
        )

    def _may_gain(self, name: str) -> bool:
        """Python adds special names and submodules. Each trial sets up a test class anew."""
        if _is_special(name) or type(self.subject[name]) is ModuleType:
            return True
        if not self._test_class:
            return False
        # `cls.count += 1` hides the attribute of a base class, and builds on it.
        bases = (it for it in _bases(self._test_class)[1:] if not _is_of_framework(it))
        return not any(name in _class_names(it) for it in bases)


class _Batch:
    def __init__(self, holders: list[_Holder]) -> None:
        self.holders = holders
        self._subjects = [part for it in holders for part in (it.subject, _BOUNDARY)]
        self._keys = [it.keys for it in holders if it.keys != ()]
        self.save()

    def save(self) -> None:
        self._saved = self._parts()

    def has_changed(self) -> bool:
        now = self._parts()
        return len(now) != len(self._saved) or not all(map(is_, now, self._saved))

    def _parts(self) -> list[object]:
        parts = get_referents(*self._subjects)
        parts += chain.from_iterable(self._keys)
        return parts


def _is_same(before: Any, now: Any, replacements: list[object]) -> bool:
    """A fixture may reset a name to an equal value, or to a new empty container."""
    if before is now or type(before) is not type(now):
        return before is now
    if id(type(now)) in _CONTAINERS:
        replacements.append(now)
        return not before and not now
    return id(type(now)) in _VALUES and bool(before == now)


def _reading(read: Callable[[Any], object], it: object) -> object:
    try:
        return read(it)
    except Exception:
        # It is closed.
        return None


def _is_special(name: object) -> bool:
    return type(name) is str and name.startswith("__") and name.endswith("__")


def _is_of_framework(kind: type) -> bool:
    return _module(kind).partition(".")[0] in ("unittest", "django")


def _names(it: object) -> dict[str, Any]:
    """Only through Python's own descriptor, since a proxy may compute its `__dict__`."""
    for base in _bases(type(it)):
        descriptor = _class_names(base).get("__dict__")
        if type(descriptor).__name__ in ("getset_descriptor", "member_descriptor"):
            with suppress(Exception):
                names: dict[str, Any] = descriptor.__get__(it)  # type: ignore[union-attr]
                return names if type(names) is dict else {}
    return {}


def _class_names(kind: type) -> dict[str, Any]:
    """The dictionary behind the read-only view."""
    names: dict[str, Any] = get_referents(vars(type)["__dict__"].__get__(kind))[0]
    return names


def _bases(kind: type) -> tuple[type, ...]:
    bases: tuple[type, ...] = vars(type)["__mro__"].__get__(kind)
    return bases


def _module(kind: type) -> str:
    with suppress(AttributeError):
        module = vars(type)["__module__"].__get__(kind)
        return module if type(module) is str else ""
    return ""
