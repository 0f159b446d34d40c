"""Checks a diff that deletes `test_limit`, retests once the test is back, and checks a new line."""

import asyncio
import subprocess
from pathlib import Path

from client import call, connect


async def main():
    async with connect() as client:
        checked = await call(client, "fang_check_diff")
        lost = checked["lost_kills"]
        assert [it["was_killed_by"] for it in lost] == ["test_bank.py::test_limit"] * 3
        assert "withdraw" in (await call(client, "fang_explain_mutant", id=lost[0]["id"]))["region"]

        retested = await call(client, "fang_retest")
        assert (retested["total_lost_kills"], retested["advice"]["stop"]) == (3, False)
        subprocess.run(["git", "checkout", "test_bank.py"], check=True)
        retested = await call(client, "fang_retest")
        assert (retested["total_lost_kills"], retested["advice"]["stop"]) == (0, True)

        source = Path("bank.py")
        source.write_text(source.read_text() + "LIMIT = 1\n")
        checked = await call(client, "fang_check_diff")
        assert checked["diff_findings"][-1].startswith("The change: 1 line measured")


asyncio.run(main())
