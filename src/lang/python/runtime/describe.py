"""Prints what fang needs to know of this interpreter."""

from __future__ import annotations

import sys

# `-c` puts the working folder first, where a project's file could shadow the standard library.
sys.path[:] = [entry for entry in sys.path if entry]

import json
import os
import site
import sysconfig
from importlib.util import find_spec


def has_import_hooks() -> bool:
    usual = ("_frozen_importlib", "zipimport", "_distutils_hack", "_virtualenv")
    hooks = [*sys.meta_path, *sys.path_hooks]
    return not all(getattr(hook, "__module__", "").startswith(usual) for hook in hooks)


def installed() -> list[str]:
    """The folder of each distribution's metadata, whose name holds its version."""
    names = [name for entry in sys.path if os.path.isdir(entry) for name in os.listdir(entry)]
    return sorted({name for name in names if name.endswith((".dist-info", ".egg-info"))})


def venv_site_packages() -> str:
    scheme = "venv" if "venv" in sysconfig.get_scheme_names() else "posix_prefix"
    return os.path.relpath(sysconfig.get_path("purelib", scheme, {"base": "/venv"}), "/venv")


user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
facts = {
    "executable": sys.executable,
    "base_executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "site_folders": [entry for entry in sys.path if entry in user_site + site.getsitepackages()],
    "venv_site_packages": venv_site_packages(),
    # It also tells a free-threaded or a debug build from the usual one.
    "implementation": f"{sys.implementation.name} {sysconfig.get_config_var('EXT_SUFFIX')}",
    "version": sys.version_info[:3],
    "search_path": [os.path.realpath(entry) for entry in sys.path],
    "installed": installed(),
    "has_pytest": find_spec("pytest") is not None,
    "has_django": find_spec("django") is not None,
    "has_django_settings": bool(os.environ.get("DJANGO_SETTINGS_MODULE")),
    "has_import_hooks": has_import_hooks(),
}
print("\n" + json.dumps(facts))
