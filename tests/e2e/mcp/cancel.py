"""Cancels a run whose test is stuck. That test and its child hold a lock while they live."""

import asyncio
import fcntl
import os
import sys
import time
from pathlib import Path

from client import call, connect, refusal

LOCK = Path(sys.argv[1])


def is_free():
    with LOCK.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


async def until(what, holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        await asyncio.sleep(0.01)


async def main():
    async with connect() as client:
        run = asyncio.create_task(call(client, "fang_mutation_score"))
        await until("a mutant is stuck", Path(f"{LOCK}-stuck").exists)
        assert not is_free()
        parsed = await call(client, "fang_parse_region", region="app.py")
        assert parsed["level"] == "file"

        run.cancel()
        await until("no process is left", is_free)
        await until("no copy is left", lambda: not os.listdir(os.environ["TMPDIR"]))

        assert "kept no run" in await refusal(client, "fang_list_survivors")
        scored = await call(client, "fang_mutation_score", region="app.py::func:double")
        assert scored["score"] == 100


asyncio.run(main())
