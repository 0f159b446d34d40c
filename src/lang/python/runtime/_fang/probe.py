"""Makes the probe callable. Each probed file carries this text, so that child processes report."""

import builtins
import mmap
import os


def install(path: str) -> None:
    """Point `__fang_hit__(site, 1)` at one byte per site of a file that all processes share."""
    if not hasattr(builtins, "__fang_hit__"):
        vars(builtins)["__fang_hit__"] = share(path).__setitem__


def share(path: str) -> mmap.mmap:
    descriptor = os.open(path, os.O_RDWR)
    try:
        return mmap.mmap(descriptor, 0)
    finally:
        os.close(descriptor)
