"""Credits each probe hit of the baseline to whatever was running."""

from __future__ import annotations

from mmap import mmap

from _fang import probe
from _fang.wire import Wire

# Owners of hits, besides the names of shared fixtures.
EVERY_TEST = "*"
THIS_TEST = "."


class Recorder:
    def __init__(self, wire: Wire, hits_path: str) -> None:
        self._wire = wire
        self._hits = probe.share(hits_path)
        self._owners = [EVERY_TEST]

    def enter(self, owner: str) -> None:
        self.flush()
        self._owners.append(owner)

    def leave(self, owner: str) -> None:
        self.flush()
        if owner in self._owners[1:]:
            self._owners.reverse()
            self._owners.remove(owner)
            self._owners.reverse()

    def note_use(self, shared_fixtures: set[str]) -> None:
        """The current test depends on these."""
        if shared_fixtures:
            self._wire.send("uses", fixtures=sorted(shared_fixtures))

    def flush(self, owners: list[str] | None = None) -> None:
        """Hand the hits so far to `owners`, by default to everything that is under way."""
        if not self._wire.is_open:
            return
        if sites := take_hits(self._hits):
            self._wire.send("hits", sites=sites, owners=owners or self._owners[1:] or [EVERY_TEST])


def take_hits(hits: mmap) -> list[int]:
    """The probes that have been hit, which are then cleared."""
    sites = []
    site = hits.find(b"\1", 0)
    while site >= 0:
        hits[site] = 0
        sites.append(site)
        site = hits.find(b"\1", site + 1)
    return sites
