"""A Dask cluster whose scheduler runs in this process, and whose workers are Allot apps, one each."""

import asyncio
import json
import os
import subprocess
import sys
import uuid

import dask
from distributed import Scheduler, Security, SpecCluster
from distributed.deploy.spec import ProcessInterface

# A preempted worker comes back when there is room. Dask would kill its app after 15 seconds, and start no other.
dask.config.set({"distributed.deploy.lost-worker-timeout": "365d"})


async def allot(*args, env=None):
    await asyncio.to_thread(subprocess.run, ["allot", *args], env=env, check=True, stdout=subprocess.DEVNULL)


class AllotWorker(ProcessInterface):
    def __init__(self, scheduler, name, threads, memory, flags, security):
        super().__init__()
        self.app = f"dask-{uuid.uuid4()}"
        self.secrets = {
            "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": security.tls_ca_file,
            "DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT": security.tls_worker_cert,
            "DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY": security.tls_worker_key,
        }
        self.flags = [f"--vcores={threads}", f"--memory={memory}", "--retries=5", *flags]
        # With no scheduler for a minute, the worker ends and frees its room.
        options = {"name": name, "nthreads": threads, "memory_limit": memory, "death_timeout": 60}
        spec = json.dumps({"cls": "distributed.Worker", "opts": {**options, "dashboard_address": "127.0.0.1:0"}})
        self.command = [sys.executable, "-m", "distributed.cli.dask_spec", scheduler, "--spec", spec]

    async def start(self):
        # Exported, the key stays off the command line, which others on this machine can read.
        flags = ["--detach", "--id", self.app, "--name=dask-worker", *(f"--export={name}" for name in self.secrets)]
        await allot("run", *flags, *self.flags, "--", *self.command, env={**os.environ, **self.secrets})
        await super().start()

    async def close(self):
        if self.status.name == "running":
            await allot("kill", self.app, "--message", "Dask needs this worker no longer")
        await super().close()


class AllotCluster(SpecCluster):
    """`host` is this machine's address as the nodes reach it. `flags` are more options of `allot run`."""

    def __init__(self, host, threads=1, memory="2GiB", flags=()):
        # Whoever can talk to a Dask scheduler can run code as you, so each cluster has a key of its own.
        security = Security.temporary()
        scheduler = {"host": host, "port": 0, "protocol": "tls", "security": security, "dashboard_address": "127.0.0.1:0"}
        worker = {"threads": threads, "memory": memory, "flags": flags, "security": security}
        super().__init__(
            scheduler={"cls": Scheduler, "options": scheduler},
            worker={"cls": AllotWorker, "options": worker},
            security=security,
        )
