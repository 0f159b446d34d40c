"""The other tools, and calls that must be refused, on the shop."""

import asyncio
from pathlib import Path

from client import call, connect, refusal
from mcp import MCPError

INVENTORY = "shop/inventory.py"
TAKE = f"file:{INVENTORY}::class:Inventory::func:take"


async def definitions(client):
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert len(tools) == 12
    assert all(tool.output_schema["properties"] for tool in tools.values())
    arguments = tools["fang_check_diff"].input_schema["properties"]
    assert (arguments["diff"]["type"], arguments["sample"]["default"]) == ("string", 40)
    risky = [name for name, tool in tools.items() if tool.annotations.destructive_hint]
    assert risky == ["fang_try_mutant"]


async def bad_calls(client):
    Path("../outside.py").write_text("def secret(): return 1\n")
    Path("link.py").symlink_to("../outside.py")
    edit = {"original": "1", "replacement": "2"}
    for path in ["../outside.py", "../missing.py", str(Path("../outside.py").resolve()), "link.py"]:
        for tool, arguments in [
            ("fang_parse_region", {"region": path}),
            ("fang_region_relationship", {"a": INVENTORY, "b": path}),
            ("fang_mutation_score", {"region": path}),
            ("fang_list_survivors", {"path": path}),
            ("fang_check_diff", {"tests": [path]}),
            ("fang_try_mutant", {"path": path, **edit}),
        ]:
            assert "outside the project" in await refusal(client, tool, **arguments)
    Path("link.py").unlink()
    for tool, arguments, words in [
        ("fang_retest", {}, "kept no run"),
        ("fang_check_diff", {"test_command": "true"}, "unknown field"),
        ("fang_check_diff", {"diff": "--stat"}, "expected a git revision"),
        ("fang_check_diff", {"diff": "no-such-branch"}, "no-such-branch"),
        ("fang_check_diff", {"sample": 0}, "nonzero"),
        ("fang_check_diff", {"budget": "soon"}, "`budget`"),
        ("fang_check_diff", {"tests": ["--pdb"]}, "expected a test file"),
        ("fang_check_diff", {"tests": ["tests/missing.py"]}, "expected a test file"),
        ("fang_explain_mutant", {}, "missing field"),
        ("fang_parse_region", {"region": f"{INVENTORY}::take"}, "expected file:PATH"),
        ("fang_parse_region", {"region": f"{INVENTORY}::func:tkae"}, TAKE),
        ("fang_try_mutant", {"path": INVENTORY, "original": "sku", "replacement": "1"}, "times"),
        ("fang_try_mutant", {"path": INVENTORY, **edit}, "does not occur"),
    ]:
        assert words in await refusal(client, tool, **arguments), (tool, arguments)
    try:
        await client.call_tool("fang_bite", {})
    except MCPError as error:
        assert "fang_bite" in str(error)
    else:
        raise AssertionError("an unknown tool was accepted")


async def regions(client):
    parsed = await call(client, "fang_parse_region", region=f"{INVENTORY}::func:take")
    assert (parsed["level"], parsed["matches"]) == ("function", [TAKE])
    assert parsed["resolved_lines"] == [{"start": 16, "end": 22}]
    for other, contains in [(f"{INVENTORY}:19", True), (f"{INVENTORY}::func:restock", False)]:
        related = await call(client, "fang_region_relationship", a=TAKE, b=other)
        assert related["a_contains_b"] == related["overlaps"] == contains
        assert not related["b_contains_a"]


async def paging(client):
    counts = (await call(client, "fang_mutation_score", region=INVENTORY))["counts"]
    survivors, offset = [], 0
    while offset is not None:
        page = await call(client, "fang_list_survivors", path="shop", offset=offset, limit=3)
        survivors += page["survivors"]
        offset = page["next_offset"]
    assert len({it["id"] for it in survivors}) == counts["survived"] + counts["unreached"] > 3
    in_take = (await call(client, "fang_list_survivors", region=TAKE))["survivors"]
    assert {it["id"] for it in in_take} == {it["id"] for it in survivors if it["region"] == TAKE}
    assert (await call(client, "fang_retest", ids=[in_take[0]["id"]]))["retested"] == 1


async def other_tools(client):
    Path("cart.go").write_text("package shop\n")
    found = await call(client, "fang_detect_frameworks")
    assert (found["primary_language"], found["secondary_languages"]) == ("python", ["go"])
    ran = await call(client, "fang_run_tool")
    assert ran["score"] is None and "go install" in ran["skipped"][0]["reason"]
    assert "unknown variant" in await refusal(client, "fang_run_tool", tool="sh")


async def doctor(client):
    Path(".fang.json").write_text("{")
    checks = (await call(client, "fang_doctor"))["checks"]
    assert [it["subject"] for it in checks if it["health"] == "broken"] == ["config"]


async def main():
    async with connect() as client:
        for scenario in [definitions, bad_calls, regions, paging, other_tools, doctor]:
            await scenario(client)


asyncio.run(main())
