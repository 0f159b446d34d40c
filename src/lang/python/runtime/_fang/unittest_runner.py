"""Runs unittest with a result class that reports to fang."""

from __future__ import annotations

import sys
import unittest
from collections.abc import Iterator
from typing import Any

from _fang.driver import Driver


def run(driver: Driver) -> int:
    class Program(unittest.TestProgram):
        test: unittest.TestSuite
        testLoader: unittest.TestLoader

        def runTests(self) -> None:
            self.test = select(driver, self.test, self.testLoader)
            super().runTests()

    sys.argv = ["python -m unittest", *driver.setup["args"]]
    driver.pause_at("project")
    program = Program(module=None, testRunner=runner_class(driver), exit=False)
    if driver.has_failed or not driver.runs_whole_suite:
        driver.finish_early()
    return int(not program.result.wasSuccessful())


def select(driver: Driver, suite: Any, loader: unittest.TestLoader) -> Any:
    if loader.errors:
        driver.report_broken()
    if "hypothesis.core" in sys.modules:
        # What its pytest plugin does for --hypothesis-seed.
        vars(sys.modules["hypothesis.core"])["global_force_seed"] = 0
    if driver.setup["only_files"]:
        suite = unittest.TestSuite(it for it in _cases(suite) if not driver.is_left_out(_path(it)))
    selected = driver.select((case.id(), case) for case in _cases(suite))
    driver.note_test_files(map(_path, _cases(suite)))
    return suite if selected is None else unittest.TestSuite(selected)


def runner_class(driver: Driver) -> type[unittest.TextTestRunner]:
    class Result(ReportingResult):
        fang = driver

    class Runner(unittest.TextTestRunner):
        def run(self, test: unittest.TestSuite | unittest.TestCase) -> Any:
            vars(self)["resultclass"] = Result
            if driver.recorder:
                driver.recorder.flush()
            run = super().run
            if driver.config["is_reused"]:
                driver.serve(lambda cases: run(unittest.TestSuite(map(_unused_twin, cases))))
                return run(unittest.TestSuite())
            result: Any = run(test)
            if isinstance(result.failed_test, unittest.TestCase):
                driver.recheck(lambda: run(unittest.TestSuite([result.failed_test])))
            return result

    return Runner


def _unused_twin(case: unittest.TestCase) -> unittest.TestCase:
    """A test leaves attributes on its object."""
    twin = object.__new__(type(case))
    vars(twin).update(vars(case))
    return twin


def _cases(test: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.BaseTestSuite):
        for member in test:
            yield from _cases(member)
    else:
        yield test


class ReportingResult(unittest.TextTestResult):
    fang: Driver
    failed_test: object = None
    _previous: type | None = None

    def startTest(self, test: unittest.TestCase) -> None:
        self._credit_shared_fixtures(type(test))
        self.fang.start_test(test.id(), None, _path(test))
        if self.fang.recorder:
            self.fang.recorder.note_use({type(test).__module__, _qualified(type(test))})
        super().startTest(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        self.fang.end_test()
        if self.fang.should_stop:
            self.stop()
        # The next class is set up before its first test starts.
        self.fang.leave_tests()

    def stopTestRun(self) -> None:
        self._credit_shared_fixtures(None)
        super().stopTestRun()

    def _credit_shared_fixtures(self, upcoming: type | None) -> None:
        """Between two tests run the teardown of one class or module and the set-up of the next."""
        classes = [found for found in (self._previous, upcoming) if found]
        modules = [found.__module__ for found in classes]
        if self.fang.recorder:
            within_a_module = modules[:1] == modules[1:]
            self.fang.recorder.flush(list(map(_qualified, classes)) if within_a_module else modules)
        self._previous = upcoming

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self._fail(test, err)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self._fail(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is not None:
            self._fail(test, err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        # The test around a skipped subtest runs.
        if not hasattr(test, "test_case"):
            self.fang.report_skip(test.id(), str(reason))
        super().addSkip(test, reason)

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self._fail(test, None)

    def _fail(self, test: unittest.TestCase, err: Any) -> None:
        self.fang.report_failure(test.id(), err[0].__name__ if err else "")
        if self.fang.has_failed:
            self.failed_test = test
            self.stop()


def _path(case: unittest.TestCase) -> object:
    return getattr(sys.modules.get(type(case).__module__), "__file__", None)


def _qualified(case: type) -> str:
    return f"{case.__module__}.{case.__qualname__}"
