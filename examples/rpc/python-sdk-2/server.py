# mypy: allow-untyped-decorators
"""A notes server on version 2 of MCP's Python SDK. Its argument is the transport."""

import sys
from pathlib import Path

from mcp.server import MCPServer

mcp = MCPServer("notes")


@mcp.tool()
def read_note(title: str) -> str:
    """Read a note. The file of the note "lost" does not exist, so that call throws."""
    return Path("/var/lib/notes/lost.txt").read_text() if title == "lost" else "A note"


@mcp.prompt()
def summarize(title: str) -> str:
    return f"Summarize the note {title}"


@mcp.resource("notes://titles/{title}")
def note(title: str) -> str:
    return f"The note {title}"


if sys.argv[1] == "http":
    mcp.run(transport="streamable-http", host="127.0.0.1", port=8102)
else:
    mcp.run()
