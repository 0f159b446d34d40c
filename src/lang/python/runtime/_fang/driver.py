"""Surrounds a real pytest or unittest run, and pauses where fang tells it to."""

from __future__ import annotations

import os
import random
import re
import sys
import warnings
from _thread import get_ident
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.machinery import SourceFileLoader
from os import _exit, getpid
from os.path import realpath
from time import process_time
from typing import Any, NoReturn, TypeVar

from _fang import deadlock, forking, importlib_bootstrap, probe, selection
from _fang.first_state import FirstState
from _fang.recorder import EVERY_TEST, THIS_TEST, Recorder
from _fang.reuse import ReusedProcess
from _fang.swap import LiveFunctions
from _fang.wire import DirectCalls, RunConfig, Setup, Trial, Wire, printable

Test = TypeVar("Test")
_DETAIL_LENGTH = 200


class Driver:
    def __init__(self, wire: Wire, setup: Setup, config: RunConfig) -> None:
        self.setup = setup
        self.recorder: Recorder | None = None
        self.has_failed = False
        # If the project runs its tests in parallel: for a test's name, what must share its process.
        self.unit_of: Callable[[str], str] | None = None
        self._main_thread = get_ident()
        self._dont_write_bytecode = sys.dont_write_bytecode
        self._functions = LiveFunctions([])
        self._first_state: FirstState | None = None
        self._reused: ReusedProcess | None = None
        self._by_name: dict[str, list[Any]] = {}
        self._import_error = ""
        # The files of the project that are being imported, outermost first.
        self._importing: list[str] = []
        self._failed_import: str | None = None
        self._is_collected = False
        self._started: set[str] = set()
        self._tolerated: set[str] = set()
        self._watches_reading = False
        self._own_files = set(forking.open_files().values())
        self._collected_modules: set[str] = set()
        self._take(wire, config)
        # A process that a test forks must neither speak for the test nor keep the socket open.
        os.register_at_fork(after_in_child=lambda: self._wire.close())

    @classmethod
    def connect(cls) -> Driver:
        wire = Wire(os.dup(0))
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        request, _ = wire.receive()
        return cls(wire, request["setup"], request["config"])

    def load_runner(self) -> Callable[[Driver], int]:
        sys.path[:1] = [os.getcwd()] if self.setup["cwd_on_path"] else []
        sys.executable = self.setup["executable"] or sys.executable
        # A test must draw the same numbers with a mutant as in its control.
        random.seed(0)
        _seed_numpy()
        if self.config["pause"] and any(map(self._is_in_copy, _module_files().values())):
            # Start-up hooks have imported the project, so no fork could load an edited file.
            self._wire.send("paused", obstacle="a start-up hook has imported the project")
            _exit(0)
        importlib_bootstrap.watch(SourceFileLoader, self.loading)
        if self.setup["runner"] == "pytest":
            from _fang.pytest_runner import run
        elif self.setup["runner"] == "django":
            from _fang.django_runner import run
        else:
            from _fang.unittest_runner import run
        return run

    def run(self, run: Callable[[Driver], int]) -> int:
        """Run the tests as their own command would, and return its exit code."""
        try:
            code = run(self)
        except BaseException as error:
            self.report_broken(_describe(error))
        if code and not self._is_collected and self._import_error:
            self.report_broken()
        if self.recorder:
            self.recorder.flush()
            files = _module_files()
            late = [name for name in files if name not in self._collected_modules]
            self._wire.send(
                "modules",
                paths=[printable(path) for path in files.values()],
                late=[printable(name) for name in late if not self._is_in_copy(files[name])],
                patterns=_compiled_patterns(),
            )
        self._wire.send("finished", cpu=process_time())
        return 0 if code == 1 and self._tolerated and not self.has_failed else code

    def _take(self, wire: Wire, config: RunConfig) -> None:
        self._wire = wire
        self.config = config
        self._allow_direct_calls(config["direct_calls"])
        wire.send("hello", pid=getpid())
        self.recorder = None
        if config["hits"]:
            probe.install(config["hits"])
            self.recorder = Recorder(wire, config["hits"]) if config["record"] else None
            # Each mapping of it holds a descriptor.
            hits = os.stat(config["hits"])
            self._own_files.add((hits.st_dev, hits.st_ino))
        if self.recorder and not self._watches_reading:
            self._watches_reading = True
            sys.addaudithook(self._note_reading)
        if refusal := config["swap"] and self._functions.swap(config["swap"]):
            self._give_up(refusal)

    def _allow_direct_calls(self, calls: DirectCalls | None) -> None:
        self._hooked_tests = set(calls["except_for"]) if calls else None

    def _note_reading(self, event: str, arguments: tuple[object, ...]) -> None:
        """A test that reads a source can notice an edit that it never runs."""
        if event != "open" or not self.recorder or get_ident() != self._main_thread:
            return
        path = arguments[0]
        path = os.fspath(path) if isinstance(path, os.PathLike) else path
        if isinstance(path, str) and path.endswith(".py"):
            is_import = "importlib" in sys._getframe(1).f_code.co_filename
            if not is_import and self._is_in_copy(realpath(path)):
                self._wire.send("reading", path=printable(realpath(path)))

    def pause_at(self, *places: str) -> None:
        """Serve forks here if the config asks for it. Each fork goes on with its own config."""
        while self.config["pause"] and (self.config["pause"] in places or self._is_collected):
            _preload(self.config["preload"], self.config["patterns"])
            if self.config["pause"] == "project":
                self._own_files |= set(forking.open_files().values())
            obstacle = forking.obstacle(self._own_files, self._wire)
            if not obstacle and self.config["swappable"]:
                self._functions = LiveFunctions(self.config["swappable"])
                self._first_state = FirstState(self.setup["root"])
            self._wire.send("paused", obstacle=obstacle and printable(obstacle))
            if obstacle:
                _exit(0)
            self._take(*forking.serve(self._wire))

    def _leave_fork_point(self) -> None:
        """Trials start from a fork of the baseline, so that the tests are collected only once."""
        if self.recorder:
            self.recorder.flush()
        obstacle = forking.obstacle(self._own_files, self._wire)
        self._wire.send("paused", obstacle=obstacle and printable(obstacle))
        if of_fork := forking.branch(self._wire):
            self._take(*of_fork)

    @contextmanager
    def loading(self, path: str) -> Iterator[None]:
        """Surrounds the import of one source file."""
        if get_ident() != self._main_thread or not self._wire.is_open:
            yield
            return
        path = realpath(path)
        is_ours = self._is_in_copy(path)
        if is_ours:
            self.pause_at("project", path)
        recorder = self.recorder if is_ours else None
        if recorder:
            recorder.enter(EVERY_TEST)
            self._wire.send("loading", path=printable(path))
        # Bytecode in the copy spares later forks the compiling; elsewhere the user decides.
        outer = sys.dont_write_bytecode
        sys.dont_write_bytecode = self._dont_write_bytecode and not is_ours
        depth = len(self._importing)
        if is_ours:
            self._importing.append(path)
        try:
            yield
            if path.endswith("/numpy/random/__init__.py"):
                _seed_numpy()
        except BaseException as error:
            self._import_error = _describe(error)
            self._failed_import = printable(self._importing[0]) if self._importing else None
            raise
        else:
            self._failed_import = None
            if self._reused and is_ours and not depth:
                self._reused.state.modules.watch_new_modules()
            if path == self.config["stop_after"]:
                self.finish_early()
        finally:
            del self._importing[depth:]
            sys.dont_write_bytecode = outer
            if recorder:
                recorder.leave(EVERY_TEST)

    def _is_in_copy(self, path: str) -> bool:
        return path.startswith(self.setup["root"] + os.sep)

    def is_left_out(self, source: object) -> bool:
        """Whether the tests of this file are no part of the suite."""
        only = self.setup["only_files"]
        return bool(only) and realpath(str(source)) not in only

    def name(self, test_id: str) -> str:
        """A test's name, equal in every worker, even where a parameter holds a path."""
        return printable(test_id.replace(self.setup["root"], self.setup["original_root"]))

    def is_skipped(self, test_id: str) -> bool:
        """Whether `--skip-test` leaves it out."""
        return any(text in self.name(test_id) for text in self.setup["skip"])

    def note_test_files(self, sources: Iterable[object]) -> None:
        if self.recorder:
            paths = [printable(realpath(str(it))) for it in set(sources) if it]
            self._wire.send("test_files", paths=paths)

    def report_skip(self, test_id: str, reason: str) -> None:
        if self.recorder:
            reason = self.name(reason.strip().partition("\n")[0])
            self._wire.send("skipped", name=self.name(test_id), reason=reason)

    def select(self, tests: Iterable[tuple[str, Test]]) -> list[Test] | None:
        """To be called once all tests are collected. None means all of them, as they are."""
        self._is_collected = True
        by_name = self._by_name = {}
        found = list(tests)
        in_part = selection.containing(found, self.setup["only_names"], self.setup["one_in"])
        named = [(self.name(it), test) for it, test in in_part if not self.is_skipped(it)]
        for name, test in named:
            by_name.setdefault(name, []).append(test)
        if "django.db" in sys.modules:
            from _fang import databases

            databases.install(self)
        deadlock.watch(self._report_deadlock)
        if self.config["leaves_fork_point"]:
            self._leave_fork_point()
        self.pause_at("collected")
        part, unit_of = self.config["part"], self.unit_of
        if self.recorder:
            self.recorder.flush()
            self._collected_modules = set(sys.modules)
            self._wire.send("collected", count=len(by_name), is_split=bool(part and unit_of))
        if self.config["tests"] is None:
            wanted = selection.named_like(by_name, self.config["named_like"])
            if self.recorder and len(wanted) < len(by_name):
                self._wire.send("put_off", names=list(by_name.keys() - wanted))
            left_out = {*self.config["left_out"], *by_name.keys() - wanted}
            if part and unit_of:
                left_out.update(selection.of_other_parts(wanted, unit_of, *part))
            kept = [test for name, test in named if name not in left_out]
            return kept if len(kept) < len(found) else None
        names = selection.with_renamed_cases(self.config["tests"], by_name)
        if names is None:
            self._give_up()
        if (known := self.config["known_tests"]) is not None:
            # Other files may have been collected before this process was forked.
            only = self.config["collect_only"]
            inside = (it for it in by_name if not only or it.partition("::")[0] in only["files"])
            names += selection.added(known, names, inside)
        return [test for name in names for test in by_name[name]]

    def serve(self, run_tests: Callable[[list[Any]], object]) -> None:
        """For a reused process. `run_tests` must heed `should_stop`."""

        def run_trial(trial: Trial) -> None:
            self.has_failed, names = False, trial["tests"]
            self._allow_direct_calls(trial["direct_calls"])
            if not all(name in self._by_name for name in names):
                self._give_up()
            run_tests([test for name in names for test in self._by_name[name]])

        if not (state := self._first_state):
            self._give_up()
        state.watch_django(self.setup["databases"][1])
        # Its runner has set up the databases by now.
        if self.setup["runner"] == "django":
            state.save()
        self._reused = ReusedProcess(self._wire, self._functions, state, self.config["hits"] or "")
        self._reused.serve(run_trial)

    @property
    def first_state(self) -> FirstState | None:
        """Only in a reused process."""
        return self._reused.state if self._reused else None

    @property
    def should_stop(self) -> bool:
        return self.has_failed or bool(self._reused and self._reused.has_missed_edit)

    @property
    def runs_whole_suite(self) -> bool:
        return self.config["tests"] is None

    def may_call_directly(self, test_id: str) -> bool:
        return self._hooked_tests is not None and self.name(test_id) not in self._hooked_tests

    def start_test(
        self, test_id: str, file: str | None, source: object, is_direct: bool = False
    ) -> None:
        """`file` is the runner's own name for `source`, if it can collect that alone."""
        self._started.add(test_id)
        facts: dict[str, object] = {"is_direct": True} if is_direct else {}
        if self.recorder:
            self.recorder.enter(THIS_TEST)
            file, source = file and printable(file), printable(str(source))
            facts = {"file": file, "source": source, "is_direct": is_direct}
        self._wire.send("test", name=self.name(test_id), cpu=process_time(), **facts)

    def end_test(self) -> None:
        if self.recorder:
            self.recorder.leave(THIS_TEST)
        if self._reused and not self.has_failed:
            self._reused.end_test()

    def leave_tests(self) -> None:
        """What runs until the next test is under the limit of start-up."""
        self._wire.send("between", cpu=process_time())

    def report_failure(self, test_id: str, exception_name: str) -> None:
        if test_id in self._tolerated or len(self._tolerated) < self.config["tolerated_failures"]:
            self._tolerated.add(test_id)
            self._wire.send("tolerated", name=self.name(test_id))
        elif not self.has_failed:
            self.has_failed = True
            self._wire.send("failed", name=self.name(test_id), exception=printable(exception_name))

    def recheck(self, run_failed_test: Callable[[], object]) -> None:
        """Run the test without the swap and with it again, which spares fang two further forks."""
        # A failure after other tests may be their doing.
        if not self.config["rechecks"] or len(self._started) > 1:
            return
        if self._functions.toggle() and self._passes(run_failed_test):
            self._functions.toggle()
            if not self._passes(run_failed_test):
                self._wire.send("rechecked")
        self.has_failed = True

    def _passes(self, run_test: Callable[[], object]) -> bool:
        self.has_failed = False
        try:
            run_test()
        except BaseException:
            return False
        return not self.has_failed

    def report_broken(self, detail: str = "") -> NoReturn:
        """The tests could not be imported or collected."""
        detail = printable(detail or self._import_error)
        self._wire.send("broken", detail=detail, within=self._failed_import)
        _exit(1)

    def _report_deadlock(self) -> None:
        if self._wire.is_open and not self.recorder:
            self._wire.send("deadlock")
            _exit(1)

    def finish_early(self) -> NoReturn:
        """After a failure or the last selected test, skip the runner's summary and shutdown."""
        if self.recorder:
            self.recorder.flush()
        self._wire.send("finished", cpu=process_time())
        _exit(int(self.has_failed))

    def _give_up(self, event: str = "unusable") -> NoReturn:
        self._wire.send(event)
        _exit(1)


def _seed_numpy() -> None:
    """Only if it is loaded. Its global generator, unlike `random`, keeps its state in a fork."""
    with suppress(KeyError, AttributeError):
        sys.modules["numpy.random"].seed(0)


def _module_files() -> dict[str, str]:
    # Asking a lazy module for an attribute would import it.
    modules = {
        name: found for name, found in sys.modules.copy().items() if type(found) is type(sys)
    }
    files = {name: vars(module).get("__file__") for name, module in modules.items()}
    return {name: os.path.abspath(file) for name, file in files.items() if isinstance(file, str)}


def _preload(modules: list[str], patterns: list[tuple[str, int]]) -> None:
    """Import and compile once what every fork would otherwise do again."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in modules:
            with suppress(Exception):
                import_module(name)
        for pattern, flags in patterns:
            with suppress(Exception):
                re.compile(pattern, flags)


def _compiled_patterns() -> list[tuple[str, int]]:
    keys = list(getattr(re, "_cache", ()))
    return [(printable(text), flags) for kind, text, flags in keys if kind is str]


def _describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:_DETAIL_LENGTH]
    except Exception:
        return type(error).__name__
