"""Prints the end of each of the user's apps, and keeps its place in a file.

Usage: python3 examples/python/consumer.py CURSOR_FILE
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from bus import ask, connect

FILE = Path(sys.argv[1] if len(sys.argv) > 1 else "cursor.json")


def store(cursor):
    # A crash leaves the old cursor or the new one, never half of one.
    with open(f"{FILE}.new", "w") as new:
        json.dump(cursor, new)
        new.flush()
        os.fsync(new.fileno())
    os.replace(new.name, FILE)


async def main():
    bus, user = await connect()
    cursor = json.loads(FILE.read_text()) if FILE.exists() else {}
    while True:
        # Never wait without a cursor: a repeat of that request would start from a later "now".
        request = {**cursor, "types": ["app.ended"], "wait": 10 if cursor else 0}
        reply = await ask(bus, f"call.event.read.{user}", request)
        for event in reply["events"]:
            print(event["app"], event["state"], flush=True)
        cursor = {"after": reply["seq"], "epoch": reply["epoch"]}
        store(cursor)


asyncio.run(main())
