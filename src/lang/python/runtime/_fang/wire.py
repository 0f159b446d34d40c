"""The socket to fang, and the messages on it. `protocol.rs` is the other half."""

from __future__ import annotations

# Bound now, because tests and their libraries patch the modules later.
from _socket import CMSG_SPACE, socket
from json import JSONDecoder, JSONEncoder
from os import close, set_inheritable, write
from sys import byteorder
from typing import Any, Literal, TypedDict

_encode = JSONEncoder().encode
_decode = JSONDecoder().decode
_DESCRIPTOR_BYTES = 4


class Setup(TypedDict):
    runner: Literal["pytest", "unittest", "django"]
    # Django's `manage.py`, or None for `-m django`.
    script: str | None
    args: list[str]
    skip: list[str]
    # If not empty, the only files whose tests belong to the suite.
    only_files: list[str]
    # If not empty, the suite is the tests with one of these in their name, and one in `one_in`.
    only_names: list[str]
    one_in: int | None
    cwd_on_path: bool
    root: str
    original_root: str
    # What child processes should be started with, where it is not this interpreter.
    executable: str | None
    # A folder for templates, how the names of all databases start, and this worker's number.
    databases: tuple[str, str, int]


class Swap(TypedDict):
    """An edit at `line`, with the smallest compilable piece of its file before and after."""

    path: str
    line: int
    first_line: int
    # How many empty lines belong in front of both texts.
    blank_lines: int
    before: str
    after: str


class ProbedFile(TypedDict):
    """A mutated file as it was imported, and as the user wrote it."""

    path: str
    probed: str
    plain: str


class Collection(TypedDict):
    """The only test files to collect, and the ids of the classes and functions to skip in them."""

    files: list[str]
    skipped: list[str]


class DirectCalls(TypedDict):
    """Selected tests may be called without pytest's hooks."""

    except_for: list[str]


class Trial(TypedDict):
    """A run in a reused process. Without a swap it is a control, with the probes of `path`."""

    tests: list[str]
    direct_calls: DirectCalls | None
    path: str
    swap: Swap | None
    # The probe that the swap holds.
    site: int
    # Whether the process must be as a new one would be.
    needs_first_state: bool


class RunConfig(TypedDict):
    # "project", "collected", or the path of a file that is about to be imported.
    pause: str | None
    leaves_fork_point: bool
    is_reused: bool
    swappable: list[ProbedFile]
    preload: list[str]
    patterns: list[tuple[str, int]]
    left_out: list[str]
    swap: Swap | None
    rechecks: bool
    clones: bool
    round: int | None
    part: tuple[int, int] | None
    stop_after: str | None
    collect_only: Collection | None
    # None runs the whole suite in its own order.
    tests: list[str] | None
    # If not None, an edit has added any other test, which runs after the selected ones.
    known_tests: list[str] | None
    direct_calls: DirectCalls | None
    # If not empty, a run of the whole suite has only the tests that are named like one of these.
    named_like: list[str]
    # After this many failed tests, the next one ends the run.
    tolerated_failures: int
    hits: str | None
    record: bool


class Wire:
    """A bare descriptor, so that it closes when the process ends and not a moment before."""

    def __init__(self, descriptor: int) -> None:
        set_inheritable(descriptor, False)
        self.descriptor: int | None = descriptor

    @property
    def is_open(self) -> bool:
        return self.descriptor is not None

    def close(self) -> None:
        if self.descriptor is not None:
            close(self.descriptor)
            self.descriptor = None

    def send(self, event: str, **fields: object) -> None:
        data = (_encode({"event": event, **fields}) + "\n").encode("ascii")
        while data and self.descriptor is not None:
            data = data[write(self.descriptor, data) :]

    def receive(self) -> tuple[Any, int | None]:
        """One message and the descriptor sent with it; no message once fang has hung up.

        Fang waits for an answer to each message, so two never arrive together.
        """
        connection = socket(fileno=self.descriptor)
        connection.setblocking(True)
        chunks: list[bytes] = []
        descriptor = None
        try:
            while not chunks or not chunks[-1].endswith(b"\n"):
                data, control, _, _ = connection.recvmsg(1 << 16, CMSG_SPACE(_DESCRIPTOR_BYTES))
                if not data:
                    return None, None
                chunks.append(data)
                for _, _, payload in control:
                    descriptor = int.from_bytes(payload[:_DESCRIPTOR_BYTES], byteorder)
        finally:
            connection.detach()
        return _decode(b"".join(chunks).decode()), descriptor


def printable(text: str) -> str:
    """JSON cannot carry a lone surrogate."""
    return text.encode(errors="backslashreplace").decode()
