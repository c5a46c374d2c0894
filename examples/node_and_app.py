#!/usr/bin/env python3
"""Joins as a node and takes a lease on it, with nothing but `pip install nats-py`.

Usage: ALLOT_NATS_URL=URL ALLOT_NODE_URL=URL node_and_app.py

The URLs are those of "allot user add NAME" and "allot node add python-node". The cluster's own, `natsUrl` in
connection.json, may speak for any node and user, and needs no second.
"""

import asyncio
import json
import os
import uuid

from python.bus import ask, connect

NODE = "python-node"
MACHINE = {"resources": {"memory": "16Gi", "vcores": 8, "gpu": 2}, "expiry": "10s"}


async def keep_beating(bus):
    while True:
        await asyncio.sleep(2)
        await bus.publish(f"allot.v1.heartbeat.{NODE}", json.dumps(MACHINE).encode())


async def main():
    bus, user = await connect()
    user = user or "alice"
    node_bus, _ = await connect("ALLOT_NODE_URL" if "ALLOT_NODE_URL" in os.environ else "ALLOT_NATS_URL")
    # As a request, a heartbeat is answered once the node is registered.
    await ask(node_bus, f"heartbeat.{NODE}", MACHINE)
    beating = asyncio.create_task(keep_beating(node_bus))

    # With an id, the same request can be sent again if no reply comes.
    app = f"python-{uuid.uuid4().hex[:8]}"
    task = {"resources": {"memory": "1Gi", "gpu": 0.5}, "nodes": [NODE], "relaxLocality": False}
    await ask(bus, f"call.app.submit.{user}", {"id": app, "name": "from-python", "tasks": [task]})

    reply = {"seq": 0, "containers": []}
    while not reply["containers"]:
        reply = await ask(bus, f"call.app.allocate.{user}", {"id": app, "after": reply["seq"], "wait": 10})
    lease = reply["containers"][0]
    print(f"{app} has {json.dumps(lease['resources'])} on {lease['node']}")

    reply = await ask(bus, f"call.app.allocate.{user}", {"id": app, "release": [lease["id"]]})
    print(reply["app"]["state"])
    beating.cancel()
    await node_bus.close()
    await bus.close()


if __name__ == "__main__":
    asyncio.run(main())
