import asyncio
import json
import os
import sys

import httpx
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

ROUNDS = [
    [
        {"signal": "metrics", "node": "checkout"},
        {"signal": "traces", "node": "payment", "status": "error"},
    ],
    [{"signal": "logs", "node": "nowhere"}],
    [{"signal": "logs", "node": "payment-db"}],
    [{"signal": "events"}],
]
ANSWER = {
    "root_cause_node": "Payment_DB",
    "reasoning_chain": [
        "gateway 等待 checkout",
        {"node": "payment", "text": "calls fail", "cites": ["[R1]"]},
    ],
    "edges": ["payment -> checkout"],
    "fix": ["restart_service(payment)"],
    "confidence": 0.75,
    "fault_kind": "worker_saturation",
    "change": "chg-1",
    "other_causes": ["cart", "checkout"],
    "other_changes": ["none", "chg-2"],
    "candidates": ["cart"],
}
USAGE = json.dumps({"type": "usage", "usage": {"input_tokens": 100, "output_tokens": 10}})


async def main():
    async with (
        streamable_http_client(sys.argv[1]) as (read, write, _),
        ClientSession(read, write) as session,
        httpx.AsyncClient() as http,
    ):
        await session.initialize()
        names = {tool.name for tool in (await session.list_tools()).tools}
        assert names == {"get_observation", "get_supplement", "submit_diagnosis"}
        assert "HighLatency" in (await session.call_tool("get_observation")).content[0].text
        for queries in ROUNDS:
            await http.post(os.environ["RCABENCH_REPORT_URL"], content=USAGE)
            result = await session.call_tool("get_supplement", {"queries": queries})
            assert result.isError == (queries is ROUNDS[-1])
            assert result.isError or f"reply r{ROUNDS.index(queries) + 1}" in result.content[0].text
        await session.call_tool("submit_diagnosis", ANSWER)
    print("as scripted", end="")


asyncio.run(main())
