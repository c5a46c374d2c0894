import { createServer } from 'node:net';
import { getHeapStatistics } from 'node:v8';
import { isMainThread } from 'node:worker_threads';

// Loaded into a service with `--require`. A connection to one of its two sockets gets a reading.

export interface Readings {
  /** Of all threads. */
  cpu: { ms: number };
  /** The main thread's heap with its buffers, after a full collection; and the whole process. */
  memory: { heapBytes: number; rssBytes: number };
}

const readers: { [Name in keyof Readings]: () => Readings[Name] } = {
  cpu() {
    const { user, system } = process.cpuUsage();
    return { ms: (user + system) / 1000 };
  },
  memory() {
    const rssBytes = process.memoryUsage.rss();
    gc!();
    const { used_heap_size, external_memory } = getHeapStatistics();
    return { heapBytes: used_heap_size + external_memory, rssBytes };
  },
};

for (const [name, read] of isMainThread ? Object.entries(readers) : []) {
  createServer((socket) => socket.on('error', () => {}).end(JSON.stringify(read())))
    .listen(`${process.env.SCALE_PROBES!}/${name}`)
    .unref();
}
