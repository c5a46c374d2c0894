"""Runs a command as an app, and waits for its end.

Usage: python3 examples/python/submitter.py COMMAND...
"""

import asyncio
import sys
import uuid

from bus import ask, connect


async def main(command):
    bus, user = await connect()
    # With an id, a repeated submission makes no second app.
    app = str(uuid.uuid4())
    reply = await ask(bus, f"call.app.submit.{user}", {"id": app, "tasks": [{"command": command}]})
    while "endedAt" not in reply["app"]:
        reply = await ask(bus, f"call.app.allocate.{user}", {"id": app, "after": reply["seq"], "wait": 10})
    print(app, reply["app"]["state"])
    await bus.close()
    return 0 if reply["app"]["state"] == "succeeded" else 1


sys.exit(asyncio.run(main(sys.argv[1:])))
