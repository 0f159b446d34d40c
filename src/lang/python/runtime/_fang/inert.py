"""Tells which values can be compared, computed with and shown without running any user code."""

from __future__ import annotations

import re
import sys
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import EnumMeta
from fractions import Fraction
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

NUMBERS = frozenset({bool, int, float, Decimal, Fraction})
CONTAINERS = frozenset({tuple, list, set, frozenset, dict})
_PRIMITIVES = frozenset({type(None), bool, int, float, str, bytes})
_OTHER_VALUES: set[type] = {
    complex,
    date,
    timedelta,
    range,
    slice,
    re.Pattern,
    type(sys.version_info),
}
_VALUES = NUMBERS | _PRIMITIVES | _OTHER_VALUES
_MOST_ITEMS = 1000
_LONGEST_SHOWN = 40
_ABSENT = object()


class Unobservable(Exception):
    """The message says why, to follow "fang cannot tell why: "."""

    @classmethod
    def because_of(cls, value: object) -> Unobservable:
        return cls(f"working it out would run code of {type(value).__name__} again")


def is_plain(value: Any, for_equality: bool = False, depth: int = 4) -> bool:
    """`for_equality` also admits objects that equal only themselves."""
    kind = type(value)
    if kind in (datetime, time):
        return value.tzinfo is None or type(value.tzinfo) is timezone
    if kind in CONTAINERS:
        if depth == 0 or len(value) > _MOST_ITEMS:
            return False
        items = [*value, *value.values()] if kind is dict else value
        return all(is_plain(item, for_equality, depth - 1) for item in items)
    return kind in _VALUES or (for_equality and _inherited(kind, "__eq__") is object.__eq__)


def plain(value: Any, for_equality: bool = False) -> Any:
    if not is_plain(value, for_equality):
        raise Unobservable.because_of(value)
    return value


def truth(value: object) -> bool:
    kind = type(value)
    if kind in _VALUES or kind in CONTAINERS or kind is re.Match:
        return bool(value)
    if _inherited(kind, "__bool__") is _ABSENT and _inherited(kind, "__len__") is _ABSENT:
        return True
    raise Unobservable.because_of(value)


def is_same(one: Any, other: Any) -> bool:
    # No test that compares numbers can tell 2 from 2.0.
    if type(one) is not type(other) and {type(one), type(other)} <= NUMBERS:
        return bool(one == other)
    if one is other or type(one) is not type(other):
        return one is other
    if type(one) is re.Match:
        return bool(one.regs == other.regs)
    # Not-a-number is unequal to itself.
    return bool(plain(one, True) == plain(other, True) or (one != one and other != other))


def attribute(owner: object, name: str) -> Any:
    """The value of an attribute that is merely stored, as opposed to computed."""
    kind = type(owner)
    if kind in _VALUES or kind in (datetime, time):
        return getattr(owner, name)
    if kind is ModuleType:
        found = vars(owner).get(name, _ABSENT)
    elif kind is EnumMeta:
        found = vars(owner)["_member_map_"].get(name, _ABSENT)
    elif isinstance(owner, type) and kind is type:
        found = _inherited(owner, name)
    elif _inherited(kind, "__getattribute__") is object.__getattribute__:
        found = _inherited(kind, name)
        if type(found) is MemberDescriptorType:
            return found.__get__(owner)
        has_dict = type(_inherited(kind, "__dict__")) is GetSetDescriptorType
        if has_dict and not _is_descriptor(found) and name in vars(owner):
            return vars(owner)[name]
    else:
        found = _ABSENT
    if found is _ABSENT or (kind is not ModuleType and _is_descriptor(found)):
        raise Unobservable.because_of(owner)
    return found


def shown(value: Any) -> str | None:
    kind = type(value)
    if kind not in _PRIMITIVES or (kind is int and value.bit_length() > 128):
        return None
    text = repr(value[:_LONGEST_SHOWN] if kind in (str, bytes) else value)
    return text if len(text) <= _LONGEST_SHOWN else None


def _inherited(kind: type, name: str) -> Any:
    for base in type.__getattribute__(kind, "__mro__"):
        members = type.__getattribute__(base, "__dict__")
        if name in members:
            return members[name]
    return _ABSENT


def _is_descriptor(value: object) -> bool:
    return _inherited(type(value), "__get__") is not _ABSENT
