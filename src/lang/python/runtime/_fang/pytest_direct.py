"""Calls quick tests without pytest's hooks and reports, which cost up to ten times as much.

Only a clean pass counts. Anything else runs again through pytest's own protocol.
"""

from __future__ import annotations

import inspect
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pytest
from _pytest import logging, warnings

_HOOKS_AROUND_A_TEST = (
    *(f"pytest_runtest_{it}" for it in ("protocol", "setup", "call", "teardown", "makereport")),
    *(f"pytest_runtest_{it}" for it in ("logstart", "logreport", "logfinish")),
    "pytest_pyfunc_call",
)
# These leave a plain, synchronous test alone. Any other may guard it, as by blocking the network.
_KNOWN_PLUGINS = frozenset(
    {"_fang", "_pytest", "anyio", "pytest_cov", "_hypothesis_pytestplugin", "xdist"}
)
# These take their values from the hooks.
_HOOKED_FIXTURES = frozenset(
    {"caplog", "capfd", "capfdbinary", "capsys", "capsysbinary", "capteesys", "subtests"}
    | {"tmp_path", "tmpdir"}
)
# Code reads it to tell that it is under test.
_CURRENT_TEST = "PYTEST_CURRENT_TEST"


def are_possible(session: pytest.Session) -> bool:
    # Before version 8, pytest's own hooks also ran methods that are named as nose has them.
    if getattr(pytest, "version_tuple", (0,))[0] < 8:
        return False
    callers = (getattr(session.config.hook, name) for name in _HOOKS_AROUND_A_TEST)
    modules = (hook.function.__module__ for it in callers for hook in it.get_hookimpls())
    return all(str(it).partition(".")[0] in _KNOWN_PLUGINS for it in modules)


def fits(item: Any) -> bool:
    return (
        type(item) is pytest.Function
        and _has_plain_marks(item)
        and _HOOKED_FIXTURES.isdisjoint(item.fixturenames)
        and not hasattr(item.obj, "hypothesis")
        and not inspect.iscoroutinefunction(item.obj)
    )


def passes(item: Any, next_item: Any) -> bool:
    state = item.session._setupstate
    try:
        with _as_under_hooks(item) as stray_exceptions:
            try:
                has_passed = _call(item, state)
            finally:
                state.teardown_exact(next_item)
    except BaseException:
        return False
    finally:
        item._request, item.funcargs = False, None
    return has_passed and not stray_exceptions


@contextmanager
def _as_under_hooks(item: Any) -> Iterator[list[object]]:
    """The ways in which pytest's own hooks fail a test: by a warning, or a bad log message.

    Yields the exceptions of other threads and of finalizers, which may become warnings too.
    """
    stray: list[object] = []
    hooks = sys.unraisablehook, threading.excepthook
    logs = item.config.pluginmanager.get_plugin("logging-plugin")
    with ExitStack() as stack:
        filters = warnings.catch_warnings_for_item(item.config, item.ihook, "runtest", item)
        stack.enter_context(filters)
        if logs:
            stack.enter_context(logging.catching_logs(logs.report_handler, logs.log_level)).reset()
        sys.unraisablehook = threading.excepthook = stray.append
        os.environ[_CURRENT_TEST] = f"{item.nodeid} (call)".replace("\0", "(null)")
        try:
            yield stray
        finally:
            sys.unraisablehook, threading.excepthook = hooks
            os.environ.pop(_CURRENT_TEST, None)


def _call(item: Any, state: Any) -> bool:
    info = item._fixtureinfo
    if all(_is_parameter(info.name2fixturedefs.get(name)) for name in item.fixturenames):
        state.setup(item.parent)
        values = item.callspec.params if item.fixturenames else {}
    else:
        item._initrequest()
        state.setup(item)
        values = item.funcargs
    # A fixture may add a mark that forbids the call, and the test one that expects a failure.
    return (
        _has_plain_marks(item)
        and item.obj(**{name: values[name] for name in info.argnames}) is None
        and _has_plain_marks(item)
    )


def _has_plain_marks(item: Any) -> bool:
    """Any other mark may skip the test, or turn its result round."""
    return all(mark.name in ("parametrize", "usefixtures") for mark in item.iter_markers())


def _is_parameter(definitions: Any) -> bool:
    """pytest hands each value of `parametrize` through a fixture, unless that is `indirect`."""
    return bool(definitions) and definitions[-1].func.__name__ == "get_direct_param_fixture_func"
