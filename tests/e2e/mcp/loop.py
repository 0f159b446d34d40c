"""The whole loop on one example, whose boundary check is uncommitted."""

import asyncio
import sys
from dataclasses import dataclass
from pathlib import Path

from client import call, connect


@dataclass
class Example:
    protocol: str
    revision: str
    path: str
    boundary: str
    shifted: str
    before_test: str
    test: str


EXAMPLES = {
    "shop": Example(
        protocol="auto",
        revision="2026-07-28",
        path="shop/inventory.py",
        boundary="count > available",
        shifted="count >= available",
        before_test="    def test_taking_too_many",
        test="    def NAME(self):\n        print('noise')\n"
        "        self.assertEqual(self.inventory.take('tea', 5), 0)\n\n",
    ),
    "parking": Example(
        protocol="legacy",
        revision="2025-11-25",
        path="src/lib.rs",
        boundary="minutes <= FREE_MINUTES",
        shifted="minutes < FREE_MINUTES",
        before_test="    #[test]",
        test="    #[test]\n    fn NAME() {\n        assert_eq!(fee(15), 0);\n    }\n\n",
    ),
}


def edited_line(mutant):
    return mutant["line_prefix"] + mutant["replacement"] + mutant["line_suffix"]


async def main(example):
    steps = []

    async def note(progress, total, message):
        steps.append((progress, message))

    async with connect(example.protocol) as client:
        assert client.protocol_version == example.revision

        checked = await call(client, "fang_check_diff", progress_callback=note)
        [survivor] = [it for it in checked["survivors"] if example.shifted in edited_line(it)]
        assert (survivor["path"], survivor["status"]) == (example.path, "survived")
        counts = [progress for progress, _ in steps]
        assert counts == sorted(set(counts))
        assert any("Testing mutants" in message for _, message in steps)

        explained = await call(client, "fang_explain_mutant", id=survivor["id"])
        assert explained["hint"] == survivor["hint"]
        assert f"+{edited_line(survivor)}\n" in explained["diff"]
        edit = {"path": example.path, "original": example.boundary}
        tried = await call(client, "fang_try_mutant", replacement=example.shifted, **edit)
        assert (tried["status"], tried["line"]) == ("survived", survivor["line"])

        name, file = survivor["suggested_test"]["name"], Path(survivor["suggested_test"]["path"])
        test = example.test.replace("NAME", name) + example.before_test
        file.write_text(file.read_text().replace(example.before_test, test, 1))

        retested = await call(client, "fang_retest")
        [kill] = [it for it in retested["killed"] if it["id"] == survivor["id"]]
        assert name in kill["killed_by"]
        assert retested["retested"] == checked["total_survivors"]
        assert retested["previous_score"] == checked["score"] < retested["score"]
        assert retested["change"] > 0
        assert retested["total_survivors"] == checked["total_survivors"] - len(retested["killed"])
        assert retested["advice"]["stop"] == (retested["total_survivors"] == 0)

        tried = await call(client, "fang_try_mutant", replacement=example.shifted, **edit)
        assert tried["detected"]
        tried = await call(client, "fang_try_mutant", replacement="1 +* 2", **edit)
        assert tried["status"] == "unviable"


asyncio.run(main(EXAMPLES[sys.argv[1]]))
