"""On a branch whose commit changes both functions of the small project."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

from client import call, connect, refusal

ACCEPTED = Path(".fang-accepted.jsonl")
DOUBLE = ["test_double.py"]
TEST_DOUBLE = """\
import unittest

from app import double


class DoubleTest(unittest.TestCase):
    def test_two(self):
        self.assertEqual(double(2), 4)
"""


def fang(*arguments):
    return subprocess.run([os.environ["FANG"], *arguments], capture_output=True, text=True)


def test_processes():
    return len(Path(os.environ["XDG_CACHE_HOME"] + "-imports").read_text().splitlines())


async def narrowed(client):
    few = await call(client, "fang_check_diff", tests=DOUBLE)
    assert few["scope"] == "changes since main, against only some tests"
    assert few["gates"] and not any(it["passed"] for it in few["gates"])
    assert not any(it["confirmed"] for it in few["survivors"])
    first = few["survivors"][0]["id"]
    assert "narrowed" in await refusal(client, "fang_accept_mutant", id=first, reason="the same")
    retested = await call(client, "fang_retest")
    assert retested["counts"] == few["counts"] and not retested["advice"]["stop"]
    assert not any(it["passed"] for it in retested["gates"])
    for command in [["report"], ["run", "--survivors"], ["import", ".fang/last-run.json"]]:
        gated = fang(*command, "--min-score", "0")
        assert gated.returncode == 2 and "narrowed" in gated.stdout + gated.stderr, gated
    by_hand = json.loads(fang("run", "--survivors", "--json").stdout)
    assert (by_hand["counts"], by_hand["only_tests"]) == (few["counts"], DOUBLE)
    assert not any(it["confirmed"] for it in by_hand["mutants"] if it["status"] == "survived")


async def whole(client):
    few = await call(client, "fang_mutation_score", region="app.py:2", tests=DOUBLE)
    checked = await call(client, "fang_check_diff")
    assert checked["scope"] == "changes since main"
    assert all(it["passed"] for it in checked["gates"])
    assert few["counts"]["killed"] == 0
    assert 0 < checked["total_survivors"] < few["counts"]["unreached"]


async def empty(client):
    """Only a new test is uncommitted."""
    before = await call(client, "fang_list_survivors")
    checked = await call(client, "fang_check_diff", diff="HEAD")
    assert checked["run"] is None and "last run is still" in checked["notices"][0]
    assert await call(client, "fang_list_survivors") == before


async def accepting(client):
    first, *others = (await call(client, "fang_list_survivors"))["survivors"]
    assert "`reason`" in await refusal(client, "fang_accept_mutant", id=first["id"], reason=" ")
    assert not ACCEPTED.exists()
    await call(client, "fang_accept_mutant", id=first["id"], reason="ages come in tens")
    assert "ages come in tens" in ACCEPTED.read_text()
    retested = await call(client, "fang_retest")
    assert (retested["counts"]["ignored"], retested["total_survivors"]) == (1, len(others))
    assert "ages come in tens" in retested["exemptions"][0]


async def several_edits(client):
    def edit(original, replacement):
        return {"path": "app.py", "original": original, "replacement": replacement}

    async def tried(*edits):
        before = test_processes()
        results = (await call(client, "fang_try_mutant", edits=edits))["results"]
        return [(it["line"], it["status"]) for it in results], test_processes() - before

    assert await tried(*(edit(">= 18", f">= {age}") for age in (19, 20, 21))) == (
        [(2, "survived")] * 3,
        1 + 3,
    )
    mixed, _ = await tried(edit("n * 2", "n"), edit("n * 2", "+* n"), edit(">=", ">"))
    assert mixed == [(6, "killed"), (6, "unviable"), (2, "survived")]
    few = await call(client, "fang_try_mutant", tests=DOUBLE, **edit(">=", "<"))
    assert (few["detected"], few["only_tests"]) == (False, DOUBLE)
    edits = [edit(">=", ">"), edit("absent", "1")]
    assert "edit 2: " in await refusal(client, "fang_try_mutant", edits=edits)
    assert "either" in await refusal(client, "fang_try_mutant", edits=edits, path="app.py")


async def other_bases(client):
    subprocess.run(["git", "branch", "-m", "main", "start"], check=True)
    checked = await call(client, "fang_check_diff")
    assert checked["scope"] == "changes since HEAD"
    assert any("cannot tell the default branch" in it for it in checked["notices"])
    Path(".fang.json").write_text('{"diff": "feature"}')
    assert (await call(client, "fang_check_diff"))["scope"] == "changes since feature"


async def main():
    Path(DOUBLE[0]).write_text(TEST_DOUBLE)
    async with connect() as client:
        for scenario in [narrowed, whole, empty, accepting, several_edits, other_bases]:
            await scenario(client)


asyncio.run(main())
