"""First on the import path of every test process: redirects imports, and notes what is loaded."""

import atexit
import os
import sys

import _fang_redirect  # noqa: F401

DATABASES = os.environ.get("FANG_DATABASES", "")


def note_modules(log: str) -> None:
    modules = [module for module in sys.modules.copy().values() if type(module) is type(sys)]
    files = [vars(module).get("__file__") for module in modules]
    paths = [os.fsencode(os.path.abspath(file)) for file in files if isinstance(file, str)]
    with open(log, "ab", buffering=0) as out:
        out.write(b"".join(path + b"\0" for path in paths))


class DatabaseWatch:
    """Finds no module. It renames Django's test databases once any back end is loaded."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "django.db.backends.base.base":
            import json

            runtime, databases = json.loads(DATABASES)
            sys.path.append(runtime)
            from _fang.database_names import keep_apart

            sys.path.remove(runtime)
            keep_apart(*databases)


def make_way() -> None:
    """Run the `sitecustomize` that this one hides, if there is one."""
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


if "FANG_MODULES" in os.environ:
    atexit.register(note_modules, os.environ["FANG_MODULES"])
if DATABASES:
    sys.meta_path.insert(0, DatabaseWatch())
make_way()
