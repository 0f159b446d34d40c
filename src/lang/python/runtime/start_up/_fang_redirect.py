"""Makes this process import from the copy whatever it would import from the user's project.

Each worker's own version of this file ends in a call of `install`.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

# Importing `typing` would slow down every child process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType


class Redirect:
    """Goes by location, so it holds for every way of making a project importable."""

    def __init__(self, original: str, copy: str) -> None:
        self._original = os.path.join(original, "")
        self._copy = os.path.join(copy, "")
        self._folders: dict[str, str] = {}

    def folder(self, path: str) -> str:
        """The copy's own version of a folder, if it has one."""
        if path not in self._folders:
            self._folders[path] = path
            real = os.path.join(os.path.realpath(path), "")
            if os.path.isabs(path) and real.startswith(self._original):
                ours = os.path.realpath(self._copy + real[len(self._original) :])
                # Environments in the project are only linked, and stay what they are.
                if os.path.join(ours, "").startswith(self._copy) and os.path.exists(ours):
                    self._folders[path] = ours
        return self._folders[path]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            find_spec = getattr(finder, "find_spec", None)
            spec: ModuleSpec | None = find_spec(name, path, target) if find_spec else None
            if spec is not None:
                return self._in_copy(spec)
        return None

    def _in_copy(self, spec: ModuleSpec) -> ModuleSpec:
        if not spec.origin or not isinstance(spec.loader, SourceFileLoader):
            return spec
        folder, file = os.path.split(spec.origin)
        origin = os.path.join(self.folder(folder), file)
        if origin != spec.origin and os.path.exists(origin):
            spec.origin = spec.loader.path = origin
            spec.cached = None
            if spec.submodule_search_locations:
                places = map(self.folder, spec.submodule_search_locations)
                spec.submodule_search_locations = list(places)
        return spec


def install(
    original: str, copy: str, sites: list[str], installed: list[str], fallbacks: list[str]
) -> None:
    """`installed` stand in for stale installs in `sites`; `fallbacks` serve failing imports."""
    redirect = Redirect(original, copy)
    path = [redirect.folder(entry) for entry in sys.path]
    first_site = next((at for at, entry in enumerate(path) if entry in sites), None)
    if first_site is not None:
        path[first_site:first_site] = installed
    sys.path[:] = path + [entry for entry in fallbacks if entry not in path]
    sys.meta_path.insert(0, redirect)
