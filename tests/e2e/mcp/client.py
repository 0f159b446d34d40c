"""Starts `fang mcp` in the current folder, for the scenarios beside this file."""

import json
import os

from mcp import Client, StdioServerParameters


def connect(mode="auto"):
    server = StdioServerParameters(command=os.environ["FANG"], args=["mcp"], env=dict(os.environ))
    return Client(server, mode=mode, read_timeout_seconds=600)


async def call(client, tool, /, progress_callback=None, **arguments):
    """The client itself holds the result to the tool's output schema."""
    result = await client.call_tool(tool, arguments, progress_callback=progress_callback)
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, (tool, arguments, result)
    return result.content[0].text
