"""Makes some calls with the official Python SDK, and prints the text of each result.

Usage: agent.py URL TOKEN MODE CALLS
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main(url, token, mode, calls):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60)
    async with http, Client(streamable_http_client(url, http_client=http), mode=mode) as client:
        results = [await client.call_tool(name, arguments) for name, arguments in json.loads(calls)]
    print(json.dumps([result.content[0].text for result in results]))


asyncio.run(main(*sys.argv[1:]))
