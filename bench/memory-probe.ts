import { createServer } from 'node:net';
import { join } from 'node:path';
import { getHeapStatistics } from 'node:v8';
import { threadId } from 'node:worker_threads';

// The soak loads this into each thread of a service, with `--require`. A connection gets that thread's memory.

export interface ThreadMemory {
  threadId: number;
  /** After a full collection, with buffers. */
  heapBytes: number;
}

createServer((socket) => {
  gc!();
  const { used_heap_size, external_memory } = getHeapStatistics();
  const memory: ThreadMemory = {
    threadId,
    heapBytes: used_heap_size + external_memory,
  };
  socket.on('error', () => {}).end(JSON.stringify(memory));
})
  .listen(join(process.env.SOAK_PROBES!, `${process.pid}-${threadId}`))
  .unref();
