"""Sums squares on workers that come with the load and go after it.

Usage: python squares.py HOST, where HOST is this machine's address as the nodes reach it.
"""

import sys
import time

from allot_cluster import AllotCluster
from distributed import Client


def square(n):
    time.sleep(1)
    return n * n


with AllotCluster(sys.argv[1], memory="512MiB") as cluster, Client(cluster) as client:
    cluster.adapt(minimum=0, maximum=2, target_duration="1s")
    for size in (20, 3):
        squares = client.map(square, range(size))
        print(f"sum: {sum(client.gather(squares))}", flush=True)
        # A worker stays for as long as it holds a result that you still refer to.
        del squares
        while cluster.workers:
            time.sleep(0.5)
        print("workers: 0", flush=True)
