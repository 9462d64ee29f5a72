"""The four tools as an MCP server, for one connection. It is slow to import."""

import asyncio
from collections.abc import AsyncIterator
from importlib import metadata
from typing import Any, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from treadle_engine.contracts.tools import TOOL_SERVER
from treadle_engine.host.tools.line import ToolLine
from treadle_engine.host.tools.specs import tool_specs

# A proposal too only puts a question to the user. Some agents refuse all others when read-only.
_HINTS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


class _Stream:
    """A connection in the shape of the text file that the library's stdio transport takes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        await self._writer.drain()


async def serve(line: ToolLine, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[types.Tool(**spec, annotations=_HINTS) for spec in tool_specs()]
        )

    async def call_tool(
        _context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        result = await line.call(params.name, params.arguments)
        content = types.TextContent(type="text", text=result.text)
        return types.CallToolResult(content=[content], is_error=result.failed)

    server = Server(
        TOOL_SERVER,
        version=metadata.version("treadle"),
        instructions=line.guide,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    stream = cast(Any, _Stream(reader, writer))
    async with stdio_server(stream, stream) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
