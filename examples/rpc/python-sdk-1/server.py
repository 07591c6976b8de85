# mypy: allow-untyped-decorators
"""A notes server on version 1 of MCP's Python SDK. Its argument is the transport."""

import sys
from pathlib import Path

from mcp.server.fastmcp import FastMCP

mcp = FastMCP("notes", host="127.0.0.1", port=8101)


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


mcp.run(transport="streamable-http" if sys.argv[1] == "http" else "stdio")
