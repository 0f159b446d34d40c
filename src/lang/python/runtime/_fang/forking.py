"""A paused process forks one child for each run, and never runs a test itself."""

from __future__ import annotations

import _socket
import contextlib
import fcntl
import gc
import io
import os
import random
import stat
import sys
import warnings
from _thread import get_ident
from os import _exit, fork, waitpid
from types import FrameType
from typing import Any

from _fang.wire import RunConfig, Wire

FileId = tuple[int, int]
# Read now, because tests may change the environment.
_TEMP = os.environ.get("TMPDIR", "/tmp")


def obstacle(own_files: set[FileId], wire: Wire) -> str | None:
    """Why this process cannot be forked. `own_files` were open before the project was imported."""
    # A fork would have neither this process's threads nor its children, which hold old code.
    if running := background_work():
        return running
    for descriptor, file in open_files().items():
        if file not in own_files and descriptor != wire.descriptor and _holds_state(descriptor):
            return f"{_kind_of(descriptor)} is open"
    return None


def background_work() -> str | None:
    """Names another thread or a child of this process."""
    for thread, frame in sys._current_frames().items():
        if thread != get_ident():
            return f"a thread runs `{_entry_point(frame)}`"
    try:
        waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return None
    return "a child process runs"


def _entry_point(innermost: FrameType) -> str:
    """The outermost function of a thread that is not `threading`'s own."""
    name = "threading"
    frame: FrameType | None = innermost
    while frame:
        module = frame.f_globals.get("__name__")
        name = name if module == "threading" else f"{module}.{frame.f_code.co_name}"
        frame = frame.f_back
    return name


def _kind_of(descriptor: int) -> str:
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(mode):
        return "a connection" if stat.S_ISSOCK(mode) else "a pipe or an event loop"
    try:
        return f"the file `{os.path.basename(os.readlink(f'/proc/self/fd/{descriptor}'))}`"
    except OSError:
        return "a file"


def open_files() -> dict[int, FileId]:
    files = {}
    for descriptor in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            files[descriptor] = status.st_dev, status.st_ino
    return files


def _holds_state(descriptor: int) -> bool:
    """Forks would share a connection, a position in a file, or a lock. A log is harmless."""
    status = os.fstat(descriptor)
    if stat.S_ISCHR(status.st_mode) or _is_nameless(status):
        return False
    if stat.S_ISSOCK(status.st_mode):
        return not _is_unused_datagram_socket(descriptor)
    is_write_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY
    if not (stat.S_ISREG(status.st_mode) and is_write_only):
        return True
    try:
        with open(f"/proc/self/fdinfo/{descriptor}", "rb") as facts:
            return b"lock:" in facts.read()
    except OSError:
        return True


def _is_nameless(status: os.stat_result) -> bool:
    """pytest captures output in such files. Each fork gets copies of its own."""
    return stat.S_ISREG(status.st_mode) and not status.st_nlink


def _nameless_files() -> list[list[int]]:
    """For each, the descriptors that refer to it."""
    files: dict[FileId, list[int]] = {}
    for descriptor, file in open_files().items():
        if _is_nameless(os.fstat(descriptor)):
            files.setdefault(file, []).append(descriptor)
    return list(files.values())


def _unshare(descriptors: list[int]) -> None:
    """Point the descriptors of one nameless file at a copy, which goes when this process ends."""
    shared = descriptors[0]
    flags = fcntl.fcntl(shared, fcntl.F_GETFL)
    with _nameless_file() as own:
        is_readable = flags & os.O_ACCMODE != os.O_WRONLY
        while is_readable and (chunk := os.pread(shared, 1 << 20, own.tell())):
            own.write(chunk)
        own.seek(os.lseek(shared, 0, os.SEEK_CUR))
        fcntl.fcntl(own, fcntl.F_SETFL, flags & os.O_APPEND)
        for descriptor in descriptors:
            os.dup2(own.fileno(), descriptor, os.get_inheritable(descriptor))


def _nameless_file() -> io.FileIO:
    # Importing `tempfile` would slow down the start of every unittest run.
    path = os.path.join(_TEMP, f"fang-fork-{os.getpid()}")
    try:
        return io.FileIO(os.open(_TEMP, os.O_RDWR | vars(os)["O_TMPFILE"], 0o600), "r+")
    except (KeyError, OSError):
        file = io.FileIO(path, "w+")
        os.unlink(path)
        return file


def _is_unused_datagram_socket(descriptor: int) -> bool:
    """Clients for metrics and logs open one at import, and only ever send through it."""
    found = _socket.socket(fileno=descriptor)
    try:
        is_udp = found.type == _socket.SOCK_DGRAM and found.family != _socket.AF_UNIX
        return is_udp and found.getsockname()[1] == 0
    finally:
        found.detach()


def serve(wire: Wire) -> tuple[Wire, RunConfig]:
    """Return only in a child, with its own socket and its config."""
    # The collector would otherwise write to, and so copy, every page in every child.
    gc.freeze()
    # `random` seeds itself anew after a fork, which would undo a seed set by the tests.
    random_state = random.getstate()
    nameless_files = _nameless_files()
    while True:
        request, descriptor = wire.receive()
        if request is None:
            _exit(0)
        if descriptor is None:
            status = waitpid(request["reap"], 0)[1]
            wire.send("reaped", code=os.waitstatus_to_exitcode(status))
            continue
        _bury_the_dead()
        if _is_child_of_fork():
            _set_apart(random_state, nameless_files)
            return Wire(descriptor), request["config"]
        os.close(descriptor)


def branch(wire: Wire) -> tuple[Wire, RunConfig] | None:
    """Fork once if fang asks for it, and go on. Only the fork gets a socket and a config."""
    request, descriptor = wire.receive()
    if descriptor is None:
        return None
    random_state, nameless_files = random.getstate(), _nameless_files()
    # Tests that wait for all their children must not find this one, so it is a grandchild.
    if _is_child_of_fork():
        if not _is_child_of_fork():
            _exit(0)
        _set_apart(random_state, nameless_files)
        return Wire(descriptor), request["config"]
    os.close(descriptor)
    with contextlib.suppress(ChildProcessError):
        os.wait()
    wire.receive()
    return None


def _is_child_of_fork() -> bool:
    with warnings.catch_warnings():
        # Python warns of native threads too, whose libraries prepare for forks themselves.
        warnings.simplefilter("ignore")
        return fork() == 0


def _set_apart(random_state: Any, nameless_files: list[list[int]]) -> None:
    os.setsid()
    random.setstate(random_state)
    for descriptors in nameless_files:
        _unshare(descriptors)


def _bury_the_dead() -> None:
    with contextlib.suppress(ChildProcessError):
        while waitpid(-1, os.WNOHANG)[0]:
            pass
