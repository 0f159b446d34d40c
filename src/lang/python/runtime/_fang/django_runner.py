"""Runs `manage.py test` or `-m django test`, with Django's own runner and fang's result class."""

from __future__ import annotations

import os
import runpy
import sys
from typing import Any

from _fang import unittest_runner
from _fang.driver import Driver


def run(driver: Driver) -> int:
    from django.test.runner import DiscoverRunner

    build_suite = DiscoverRunner.build_suite

    def selected_suite(runner: Any, *args: Any, **kwargs: Any) -> Any:
        if runner.parallel not in (0, 1):
            driver.unit_of = lambda name: name.rpartition(".")[0]
        # fang is what runs in parallel.
        runner.parallel = 1
        # Pausing here, before the test databases exist, gives each fork its own.
        suite = build_suite(runner, *args, **kwargs)
        return unittest_runner.select(driver, suite, runner.test_loader)

    DiscoverRunner.build_suite = selected_suite
    DiscoverRunner.test_runner = unittest_runner.runner_class(driver)
    script = driver.setup["script"]
    if script:
        sys.path[0] = os.path.dirname(os.path.realpath(script))
    sys.argv = [script or "django", "test", *driver.setup["args"]]
    driver.pause_at("project")
    try:
        if script:
            runpy.run_path(script, run_name="__main__")
        else:
            runpy.run_module("django", run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        return int(bool(ending.code) or driver.has_failed)
    return int(driver.has_failed)
