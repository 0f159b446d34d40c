"""Runs pytest through its own protocol, as a plugin."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Generator
from typing import Any

import pytest
from _pytest.assertion.rewrite import AssertionRewritingHook

from _fang import importlib_bootstrap, pytest_direct, pytest_savings
from _fang.driver import Driver
from _fang.recorder import Recorder

# For each plugin, an option by which it shows, and the arguments that make it repeatable.
_NEUTRAL_ARGUMENTS = {
    "no_cov": ["--no-cov"],
    "numprocesses": ["--numprocesses=0"],
    "randomly_seed": ["--randomly-seed=0", "--randomly-dont-reorganize"],
    "hypothesis_seed": ["--hypothesis-seed=0"],
    "no-testmon": ["--no-testmon"],
}

_COLLECTION_HOOKS = (
    "pytest_generate_tests",
    "pytest_itemcollected",
    "pytest_collection_modifyitems",
    "pytest_collection_finish",
)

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
        # Whether a failure leaves it to the caller to end the process.
        self._survives_failure = False
        self._has_own_hooks: bool | None = None
        self._has_direct_calls = False
        self._collection: object = None
        self._skipped: set[str] = set()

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
        if _is_in_random_order(options):
            args[end:end] = ["--random-order-seed=0"]
        # Beside xdist it would start a thread to serve xdist's workers, of which there are none.
        if reruns := sys.modules.get("pytest_rerunfailures"):
            vars(reruns)["HAS_PYTEST_HANDLECRASHITEM"] = False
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
    def pytest_pycollect_makeitem(
        self, collector: pytest.Collector, name: str
    ) -> list[pytest.Item] | None:
        wanted = self._driver.config["collect_only"]
        if wanted is not self._collection:
            self._collection, self._skipped = wanted, set(wanted["skipped"] if wanted else ())
        is_other = (
            self._skipped and self._driver.name(f"{collector.nodeid}::{name}") in self._skipped
        )
        if is_other and not self._watches_collection(collector):
            return []
        # A fork taken inside a test file's import is past that file's `collectstart`.
        return [] if self._is_unwanted(collector) else None

    def _watches_collection(self, collector: Any) -> bool:
        """Whether the project has hooks by which a test may depend on the others of its file."""
        if self._has_own_hooks is None:
            callers = (getattr(collector.config.hook, name) for name in _COLLECTION_HOOKS)
            plugins = (hook.plugin for it in callers for hook in it.get_hookimpls())
            files = (str(getattr(plugin, "__file__", "")) for plugin in plugins)
            self._has_own_hooks = any(it.startswith(self._driver.setup["root"]) for it in files)
        return self._has_own_hooks or hasattr(collector.module, "pytest_generate_tests")

    def _is_unwanted(self, collector: pytest.Collector) -> bool:
        if isinstance(collector, pytest.Package):
            return False
        wanted = self._driver.config["collect_only"]
        is_elsewhere = bool(wanted and _file(collector) not in wanted["files"])
        return is_elsewhere or self._driver.is_left_out(_path(collector))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._driver.report_broken(f"{report.longrepr} while collecting {report.nodeid}")
        elif report.skipped:
            self._driver.report_skip(report.nodeid, _skip_reason(report))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        """As `--deselect` does it, so that other plugins expect nothing of these tests."""
        if deselected := [it for it in items if self._driver.is_skipped(it.nodeid)]:
            items[:] = [it for it in items if not self._driver.is_skipped(it.nodeid)]
            config.hook.pytest_deselected(items=deselected)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        self._has_direct_calls = pytest_direct.are_possible(session)
        items = self._driver.select((item.nodeid, item) for item in session.items)
        # Doctests, and the checks that linters' plugins add, come from sources.
        functions = (it for it in session.items if isinstance(it, pytest.Function))
        self._driver.note_test_files(map(_path, functions))
        is_a_part = items is not None and len(items) < len(session.items)
        if self._driver.setup["only_files"] or is_a_part:
            # syrupy would fail the run for the snapshots of the other tests.
            session.config.option.warn_unused_snapshots = True
        if items is not None:
            session.items = items
        if self._driver.recorder:
            session.config.pluginmanager.register(SharedFixtures(self._driver.recorder))
        if self._driver.config["tolerated_failures"]:
            session.config.option.maxfail = 0
        if self._driver.config["is_reused"]:
            self._serve(session)
        elif not self._driver.runs_whole_suite:
            self._run(session.items)
            self._driver.finish_early()

    def _run(self, items: list[Any]) -> None:
        for item, next_item in zip(items, [*items[1:], None]):
            # The first is the likeliest to fail.
            if item is items[0] or not self._passes_directly(item, next_item):
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
                # They hold the test's output.
                getattr(item, "_report_sections", []).clear()
            if self._driver.should_stop:
                return _tear_down(item.session)

    def _can_call_directly(self, item: pytest.Item) -> bool:
        return self._has_direct_calls and pytest_direct.fits(item)

    def _passes_directly(self, item: pytest.Item, next_item: pytest.Item | None) -> bool:
        if not (self._driver.may_call_directly(item.nodeid) and self._can_call_directly(item)):
            return False
        self._driver.start_test(item.nodeid, None, None, is_direct=True)
        if not pytest_direct.passes(item, next_item):
            return False
        self._driver.end_test()
        return True

    def _serve(self, session: Any) -> None:
        """The session's fixtures, such as a database, last as long as this process."""
        state, self._survives_failure = session._setupstate, True
        tear_down_until = state.teardown_exact
        # It took other arguments before pytest 7.
        if hasattr(pytest, "version_tuple"):
            state.teardown_exact = lambda nextitem: tear_down_until(nextitem or session)
        session.config.pluginmanager.register(SessionFixtures(self._driver))
        self._driver.serve(self._run)
        state.teardown_exact = tear_down_until
        _tear_down(session)
        self._driver.finish_early()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        # Formatting a traceback costs more than most tests do.
        item.repr_failure = item._repr_failure_py = _exception_name
        is_direct = bool(self._driver.recorder) and self._can_call_directly(item)
        self._driver.start_test(item.nodeid, _file(item), _path(item), is_direct)
        yield
        self._driver.end_test()
        if self._driver.has_failed and not self._survives_failure:
            self._survives_failure = True
            _tear_down(item.session)
            protocol = item.config.hook.pytest_runtest_protocol
            self._driver.recheck(lambda: protocol(item=item, nextitem=None))
            self._driver.finish_early()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            name = report.longrepr if isinstance(report.longrepr, str) else ""
            self._driver.report_failure(report.nodeid, name)
        # An expected failure has run, and so has the test around a skipped subtest.
        elif report.skipped and not hasattr(report, "wasxfail") and not hasattr(report, "context"):
            self._driver.report_skip(report.nodeid, _skip_reason(report))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        session.config.pluginmanager.register(pytest_savings.Memory(session))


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


class SessionFixtures:
    """They outlive the trials of a reused process, so their values belong to its state."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        state = self._driver.first_state
        # The scope of a package ends with the session if the fixture lies in none.
        if not state or fixturedef.scope not in ("session", "package"):
            yield
            return
        with state.setting_up(
            state.modules.defines(fixturedef.func), lambda: _temporary_folders(request.config)
        ):
            yield
            state.modules.watch((fixturedef.cached_result or ())[:1])


def _temporary_folders(config: Any) -> set[str]:
    """Asking pytest for their parent would make it."""
    with contextlib.suppress(AttributeError, OSError):
        return set(map(str, config._tmp_path_factory._basetemp.iterdir()))
    return set()


def _tear_down(session: Any) -> None:
    """Shared fixtures may hold things outside the copy. The verdict is already sent."""
    with contextlib.suppress(BaseException):
        session._setupstate.teardown_exact(None)


def _is_in_random_order(options: object) -> bool:
    """A seed is one of the three options that each switch pytest-random-order on."""
    values = [getattr(options, f"random_order_{it}", "default:") for it in ("bucket", "seed")]
    is_chosen = not all(str(value).startswith("default:") for value in values)
    return is_chosen or getattr(options, "random_order_enabled", False)


def _pose_as_xdist_worker(count: object) -> None:
    """Suites keep their ports and files apart by this name."""
    name = f"gw{os.environ['FANG_WORKER']}"
    os.environ["PYTEST_XDIST_WORKER"] = name
    os.environ["PYTEST_XDIST_WORKER_COUNT"] = str(count if type(count) is int else os.cpu_count())
    for module in filter(None, map(sys.modules.get, ("xdist", "xdist.plugin"))):
        vars(module)["get_xdist_worker_id"] = lambda _: name


def _skip_reason(report: Any) -> str:
    reason = str(report.longrepr[2]) if isinstance(report.longrepr, tuple) else ""
    return reason.removeprefix("Skipped").removeprefix(": ")


def _path(node: Any) -> object:
    # Nodes have a `path` from pytest 7 on.
    return getattr(node, "path", None) or node.fspath


def _file(node: Any) -> str:
    return str(node.nodeid).partition("::")[0]


def _exception_name(excinfo: pytest.ExceptionInfo[BaseException], *_: object, **__: object) -> str:
    return excinfo.typename
