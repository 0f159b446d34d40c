"""Runs pytest through its own protocol, as a plugin."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Generator
from typing import Any

import pytest
from _pytest.assertion.rewrite import AssertionRewritingHook

from _fang import importlib_bootstrap, pytest_savings
from _fang.driver import Driver
from _fang.recorder import Recorder

# For each plugin, an option by which it shows, and the arguments that make it repeatable.
_NEUTRAL_ARGUMENTS = {
    "no_cov": ["--no-cov"],
    "numprocesses": ["--numprocesses=0"],
    "randomly_seed": ["--randomly-seed=0", "--randomly-dont-reorganize"],
    "random_order_seed": ["--random-order-seed=0"],
    "hypothesis_seed": ["--hypothesis-seed=0"],
}

# What each of xdist's modes keeps in one process. With any other, the suite is not split.
_XDIST_UNITS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("no", "load", "worksteal"), str),
    **dict.fromkeys(("loadfile", "loadscope"), lambda name: name.partition("::")[0]),
}


def run(driver: Driver) -> int:
    importlib_bootstrap.watch(AssertionRewritingHook, driver.loading)
    pytest_savings.borrow_bytecode(driver.setup["root"], driver.setup["original_root"])
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py")]
    sys.argv += driver.setup["args"]
    return int(pytest.main(sys.argv[1:], plugins=[Plugin(driver)]))


class Plugin:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._is_ending = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Generator[None, Any, None]:
        options = early_config.known_args_namespace
        if getattr(options, "numprocesses", None):
            self._driver.unit_of = _XDIST_UNITS.get(getattr(options, "dist", ""))
            _pose_as_xdist_worker(options.numprocesses)
        end = args.index("--") if "--" in args else len(args)
        for option, arguments in _NEUTRAL_ARGUMENTS.items():
            if hasattr(options, option):
                args[end:end] = arguments
        # pytest-cov starts in this very hook, before the arguments are parsed again.
        options.no_cov = True
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        # Nobody reads the progress that it prints, which takes a tenth of a quick test's time.
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        for event in ("logstart", "logreport", "logfinish"):
            with contextlib.suppress(AttributeError, ValueError):
                getattr(session.config.hook, f"pytest_runtest_{event}")._remove_plugin(terminal)
        self._driver.pause_at("project")

    def pytest_collectstart(self, collector: Any) -> None:
        collector.repr_failure = _exception_name
        if isinstance(collector, pytest.File) and self._is_unwanted(collector):
            vars(collector)["collect"] = list

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector) -> list[pytest.Item] | None:
        # A fork taken inside a test file's import is past that file's `collectstart`.
        return [] if self._is_unwanted(collector) else None

    def _is_unwanted(self, collector: pytest.Collector) -> bool:
        wanted = self._driver.config["collect_only"]
        return bool(wanted and _file(collector) != wanted) and not isinstance(
            collector, pytest.Package
        )

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._driver.report_broken(f"{report.longrepr} while collecting {report.nodeid}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        items = self._driver.select((item.nodeid, item) for item in session.items)
        if items is not None:
            session.items = items
        if not self._driver.runs_whole_suite:
            for item, next_item in zip(session.items, [*session.items[1:], None]):
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            self._driver.finish_early()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        # Formatting a traceback costs more than most tests do.
        item.repr_failure = item._repr_failure_py = _exception_name
        self._driver.start_test(item.nodeid, _file(item))
        yield
        self._driver.end_test()
        if self._driver.has_failed and not self._is_ending:
            self._is_ending = True
            # Shared fixtures may hold things outside the copy. The verdict is already sent.
            with contextlib.suppress(BaseException):
                item.session._setupstate.teardown_exact(None)
            protocol = item.config.hook.pytest_runtest_protocol
            self._driver.recheck(lambda: protocol(item=item, nextitem=None))
            self._driver.finish_early()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            name = report.longrepr if isinstance(report.longrepr, str) else ""
            self._driver.report_failure(report.nodeid, name)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        session.config.pluginmanager.register(pytest_savings.Memory(session))
        if self._driver.recorder:
            session.config.pluginmanager.register(SharedFixtures(self._driver.recorder))


class SharedFixtures:
    """Code that a shared fixture runs belongs to all its users, not just to the first."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._names: set[str] = set()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        name = fixturedef.argname
        self._names.add(name)
        # Finalizers run last in, first out, so this pair surrounds the fixture's own.
        fixturedef.addfinalizer(lambda: self._recorder.leave(name))
        self._recorder.enter(name)
        yield
        self._recorder.leave(name)
        fixturedef.addfinalizer(lambda: self._recorder.enter(name))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        # The request also knows the fixtures that the test asked for while it ran.
        names = getattr(getattr(item, "_request", item), "fixturenames", ())
        self._recorder.note_use(self._names.intersection(names))


def _pose_as_xdist_worker(count: object) -> None:
    """Suites keep their ports and files apart by this name."""
    name = f"gw{os.environ['FANG_WORKER']}"
    os.environ["PYTEST_XDIST_WORKER"] = name
    os.environ["PYTEST_XDIST_WORKER_COUNT"] = str(count if type(count) is int else os.cpu_count())
    for module in filter(None, map(sys.modules.get, ("xdist", "xdist.plugin"))):
        vars(module)["get_xdist_worker_id"] = lambda _: name


def _file(node: Any) -> str:
    return str(node.nodeid).partition("::")[0]


def _exception_name(excinfo: pytest.ExceptionInfo[BaseException], *_: object, **__: object) -> str:
    return excinfo.typename
