#!/usr/bin/env python3
"""Prints an app's state in Snakemake's words."""

import json
import subprocess
import sys

app = sys.argv[1]
answer = subprocess.run(["allot", "apps", "--tag", app, "--json"], stdout=subprocess.PIPE)
reply = json.loads(answer.stdout)
if reply["ok"]:
    state = next((found["state"] for found in reply["apps"] if found["id"] == app), None)
    print({"pending": "running", "running": "running", "succeeded": "success"}.get(state, "failed"))
elif reply["error"]["code"] == "unavailable":
    # Jobs outlast an outage of the scheduler, so the workflow should too.
    print("running")
else:
    sys.exit(reply["error"]["message"])
