"""A node that runs commands as plain processes of this account, so it takes only those of admins and the named users.

Usage: python3 examples/python/node.py NAME USER...
"""

import asyncio
import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import suppress

from bus import ask, connect

NAME, *USERS = sys.argv[1:] or ["example-node"]
# A new `boot` tells the cluster that the containers of an earlier run are gone.
HEARTBEAT = {"resources": {"memory": "4g", "vcores": 4}, "agent": True, "runsFor": USERS, "boot": str(uuid.uuid4())}

running = {}  # Processes, by container id.
finished = {}  # Ends that the cluster has not acknowledged, by container id.


def start(order):
    try:
        # In a session of its own, so that `stop` ends its children too.
        env = {"PATH": os.environ["PATH"], **order["env"]}
        running[order["id"]] = subprocess.Popen(order["command"], env=env, start_new_session=True)
    except (OSError, ValueError) as error:
        finished[order["id"]] = {"id": order["id"], "error": str(error)[:200]}


def stop(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def collect_ends():
    for id, process in list(running.items()):
        if (code := process.poll()) is not None:
            finished[id] = {"id": id, "exitCode": code if code >= 0 else 128 - code}
            del running[id]


async def report(bus):
    collect_ends()
    body = {"running": list(running), "finished": list(finished.values()), "confirmsStops": True}
    answer = await ask(bus, f"report.{NAME}", body)
    acknowledged = set(finished)
    finished.clear()
    for id in answer["stop"]:
        if id in running:
            stop(running[id])  # A later report confirms it, once the process is gone.
        elif id not in acknowledged:
            finished[id] = {"id": id}  # It never started here.
    if not answer.get("stray"):
        for order in answer["start"]:
            start(order)
    return finished or answer.get("more")


async def keep_reporting(bus):
    due = asyncio.Event()

    async def wake(_):
        due.set()

    await bus.subscribe(f"allot.v1.wake.{NAME}", cb=wake)
    asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, due.set)
    while True:
        due.clear()
        if not await report(bus):
            # A wake may be lost, so it reports every three seconds anyway.
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(due.wait(), 3)


async def keep_beating(bus):
    while True:
        await asyncio.sleep(1)
        await ask(bus, f"heartbeat.{NAME}", HEARTBEAT)


async def main():
    bus, _ = await connect()
    await ask(bus, f"heartbeat.{NAME}", HEARTBEAT)
    work = asyncio.gather(keep_beating(bus), keep_reporting(bus))
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, work.cancel)
    try:
        with suppress(asyncio.CancelledError):
            await work
    finally:
        for process in running.values():
            stop(process)
            process.wait()
    # An unhealthy node leaves the pool, and its containers run elsewhere.
    await bus.publish(f"allot.v1.heartbeat.{NAME}", json.dumps({**HEARTBEAT, "healthy": False}).encode())
    await bus.close()


asyncio.run(main())
