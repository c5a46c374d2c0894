#!/usr/bin/env python3
"""Joins as a node and takes a lease on it, with nothing but `pip install nats-py`.

Usage: ALLOT_NATS_URL=URL node_and_app.py

The URL is the admin's, `natsUrl` in connection.json, which may speak for any node and user.
"""

import asyncio
import json
import os
import sys
import uuid

import nats

NODE, USER = "python-node", "alice"
MACHINE = {"resources": {"memory": "16Gi", "vcores": 8, "gpu": 2}, "expiry": "10s"}


async def ask(bus, subject, body):
    message = await bus.request(f"allot.v1.{subject}", json.dumps(body).encode(), timeout=30)
    reply = json.loads(message.data)
    if not reply["ok"]:
        raise RuntimeError(reply["error"]["message"])
    return reply


async def keep_beating(bus):
    while True:
        await asyncio.sleep(2)
        await bus.publish(f"allot.v1.heartbeat.{NODE}", json.dumps(MACHINE).encode())


async def main(url):
    bus = await nats.connect(url)
    # As a request, a heartbeat is answered once the node is registered.
    await ask(bus, f"heartbeat.{NODE}", MACHINE)
    beating = asyncio.create_task(keep_beating(bus))

    # With an id, the same request can be sent again if no reply comes.
    app = f"python-{uuid.uuid4().hex[:8]}"
    task = {"resources": {"memory": "1Gi", "gpu": 0.5}, "nodes": [NODE], "relaxLocality": False}
    await ask(bus, f"call.app.submit.{USER}", {"id": app, "name": "from-python", "tasks": [task]})

    reply = {"seq": 0, "containers": []}
    while not reply["containers"]:
        reply = await ask(bus, f"call.app.allocate.{USER}", {"id": app, "after": reply["seq"], "wait": 10})
    lease = reply["containers"][0]
    print(f"{app} has {json.dumps(lease['resources'])} on {lease['node']}")

    reply = await ask(bus, f"call.app.allocate.{USER}", {"id": app, "release": [lease["id"]]})
    print(reply["app"]["state"])
    beating.cancel()
    await bus.close()


if __name__ == "__main__":
    if not os.environ.get("ALLOT_NATS_URL"):
        sys.exit(__doc__)
    asyncio.run(main(os.environ["ALLOT_NATS_URL"]))
