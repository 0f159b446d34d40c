"""Prints what fang needs to know of this interpreter. Arguments are top-level module names."""

from __future__ import annotations

import sys

# `-c` puts the working folder first, where a project's file could shadow the standard library.
sys.path[:] = [entry for entry in sys.path if entry]

import json
import os
import site
import sysconfig
from importlib.util import find_spec


def locations(name: str) -> list[str]:
    """Where `import name` would look, without importing it."""
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    found = spec.submodule_search_locations or ([spec.origin] if spec.origin else [])
    return [os.path.realpath(path) for path in found if os.path.exists(path)]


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
    "implementation": sys.implementation.name,
    "version": sys.version_info[:3],
    "search_path": [os.path.realpath(entry) for entry in sys.path],
    "installed": installed(),
    "modules": {name: locations(name) for name in sys.argv[1:]},
}
print("\n" + json.dumps(facts))
