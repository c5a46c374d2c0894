"""What each Python example needs: a connection from an issued URL, and a request that outlasts an outage."""

import asyncio
import base64
import json
import os
import ssl
import sys
from urllib.parse import parse_qs, unquote, urlsplit

import nats


class Refusal(Exception):
    """Allot said no, and changed nothing."""

    def __init__(self, error):
        super().__init__("{code}: {message}".format(**error))
        self.code, self.resume = error["code"], error.get("resume")


async def complain(error):
    print(f"Trouble: {error!r}", file=sys.stderr)


async def connect(variable="ALLOT_NATS_URL"):
    """Gives the connection, and the name that the URL in that variable was issued to."""
    if not os.environ.get(variable):
        sys.exit(f'Set {variable} to the URL that "allot user add" or "allot node add" prints.')
    first, *others = os.environ[variable].split(",")
    url = urlsplit(first)
    tls = None
    if url.scheme == "tls":
        [trust] = parse_qs(url.query).get("trust", [None])
        tls = ssl.create_default_context(cadata=trust and base64.urlsafe_b64decode(trust + "=="))
    login = unquote(url.username)
    bus = await nats.connect(
        [f"{url.scheme}://{host}" for host in [url.netloc.rpartition("@")[2], *others]],
        user=login,
        password=unquote(url.password),
        inbox_prefix="_INBOX." + login.replace(".", "~"),
        tls=tls,
        max_reconnect_attempts=-1,
        error_cb=complain,
    )
    return bus, login.partition("~")[2]


async def ask(bus, subject, body):
    """Sends the request until its outcome is known, so it must be safe to repeat."""
    data, timeout = json.dumps(body).encode(), body.get("wait", 0) + 5
    while True:
        try:
            reply = json.loads((await bus.request(f"allot.v1.{subject}", data, timeout)).data)
        except (nats.errors.TimeoutError, nats.errors.NoRespondersError) as error:
            await complain(error)
        else:
            if reply["ok"]:
                return reply
            if reply["error"]["code"] != "unavailable":
                raise Refusal(reply["error"])
            await complain(reply["error"]["message"])
        await asyncio.sleep(1)
