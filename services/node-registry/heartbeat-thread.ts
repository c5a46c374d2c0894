import { on } from 'node:events';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { RawHeartbeat } from './repeat-filter';

export interface ThreadSettings {
  natsUrl: string;
  /** The queue group that it shares with the main thread. */
  group: string;
  /** One shared number: the size of what the thread has sent and the main thread has yet to take. */
  backlogBytes: Int32Array;
}

export interface Confirmation {
  /** The answer to the requests that change nothing. */
  reply: string;
  /** The nodes whose requests must be taken in full. */
  stale: string[];
}

/** With neither field, it asks for the repeats. */
export interface ToThread {
  passAgain?: string[];
  confirmation?: Confirmation;
}

export interface FromThread {
  heartbeats: RawHeartbeat[];
  size: number;
  /** Set in an answer. */
  repeats?: string[];
  /** The nodes whose repeats wait for an answer. */
  requests?: string[];
}

/** What the thread needs of the main thread. */
export interface HeartbeatTaker {
  /** Ends the main thread's own subscription, and resolves once all that it was sent is taken. */
  handOver(): Promise<void>;
  take(heartbeat: RawHeartbeat): void;
  /** False if the node's last heartbeat must be taken in full. */
  skipsRepeat(node: string): boolean;
  /** Never rejects. */
  confirm(nodes: string[]): Promise<Confirmation>;
}

/**
 * Hears heartbeats in a thread with its own connection. Of those that repeat, the main thread gets only the nodes'
 * names. The thread answers a batch of them once the main thread has checked the names against the log, so it cannot
 * speak for a stalled leader or from an old state.
 */
export class HeartbeatThread {
  /** Resolves after `stop`, and rejects if the thread fails. */
  readonly ended: Promise<void>;
  private readonly worker: Worker;
  private readonly backlogBytes = new Int32Array(new SharedArrayBuffer(4));
  private asking: { resolve(stale: string[]): void; reject(error: Error): void } | undefined;
  private latest: Promise<unknown> = Promise.resolve();
  private hasEnded = false;

  constructor(
    natsUrl: string,
    group: string,
    private readonly taker: HeartbeatTaker,
  ) {
    const workerData: ThreadSettings = { natsUrl, group, backlogBytes: this.backlogBytes };
    this.worker = new Worker(join(__dirname, 'heartbeat.worker.js'), { workerData });
    // A failure that follows the end of `follow` would otherwise end the process.
    this.worker.on('error', () => {});
    this.ended = this.follow().finally(() => {
      this.hasEnded = true;
      this.asking?.reject(new Error('The heartbeat thread has ended'));
      this.stop();
    });
  }

  /** Once this is back, every heartbeat that NATS took before the call has been heard. */
  roundTrip(): Promise<void> {
    const done = this.latest.then(async () => {
      const stale = await this.ask({});
      if (stale.length > 0) await this.ask({ passAgain: stale });
    });
    this.latest = done.catch(() => {});
    return done;
  }

  stop(): void {
    void this.worker.terminate();
  }

  private ask(question: ToThread): Promise<string[]> {
    return new Promise((resolve, reject) => {
      if (this.hasEnded) throw new Error('The heartbeat thread has ended');
      this.asking = { resolve, reject };
      this.worker.postMessage(question);
    });
  }

  private async follow(): Promise<void> {
    const { taker, backlogBytes } = this;
    let handedOver: Promise<void> | undefined;
    for await (const [message] of on(this.worker, 'message', { close: ['exit'] })) {
      const { heartbeats, size, repeats, requests } = message as FromThread;
      // The registry's last bytes of each node must be the thread's, or a name would not say what was repeated.
      await (handedOver ??= taker.handOver());
      for (const heartbeat of heartbeats) taker.take(heartbeat);
      if (repeats) this.asking?.resolve(repeats.filter((node) => !taker.skipsRepeat(node)));
      if (requests)
        void taker
          .confirm(requests)
          .then((confirmation) => this.worker.postMessage({ confirmation } satisfies ToThread));
      if (size === 0) continue;
      Atomics.sub(backlogBytes, 0, size);
      Atomics.notify(backlogBytes, 0);
      await setImmediate();
    }
  }
}
