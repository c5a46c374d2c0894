import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '#client';
import { until } from './until';

/** Shorter than the longer outages, so that those would lose nodes if they counted against them. */
export const nodeExpirySeconds = 5;
const leaseNodes = 8;
const submitters = 4;

export type RequestStream = 'scheduler' | 'node-registry' | 'queue-config' | 'audit' | 'agent';

/** One caller, who sends the next request soon after the last was answered. */
interface Caller {
  stream: RequestStream;
  requests: { sentAtMs: number; answeredAtMs: number }[];
}

const configuration = (turn: number): { name: string; text: string }[] => [
  {
    name: 'allot.yaml',
    text: `nodeExpiry: ${nodeExpirySeconds}s\nappExpiry: ${3600 + turn}s\nqueues:\n  all: {}\n`,
  },
];

/** Requests to every service through the ordinary client, and a note of each that was acknowledged. */
export class Load {
  readonly acknowledged = {
    submitted: [] as string[],
    ended: [] as string[],
    racks: [] as string[],
    comments: [] as string[],
  };
  readonly failures: string[] = [];
  private readonly callers: Caller[] = [];
  private readonly running: Promise<void>[] = [];
  private stopped = false;

  /** Each command adds its container's id to `startsFile`. `user` is the one whose events the consumer reads. */
  constructor(
    private readonly client: Client,
    private readonly user: Client,
    private readonly startsFile: string,
  ) {}

  async start(): Promise<void> {
    await this.configure(0);
    const node = { resources: { memory: '64g', vcores: 64 }, attributes: { kind: 'leases' } };
    for (let index = 0; index < leaseNodes; index++)
      await this.client.heartbeat(`node-${index}`, node, { everyMs: 1000, onError: () => {} });
    await this.submit('lasting-lease', { attributes: { kind: 'leases' } });
    await this.submit('lasting-command', this.command('exec sleep 86400'));

    for (let index = 0; index < submitters; index++)
      this.keepCalling('scheduler', 20, (turn) =>
        this.lease(`lease-${index}-${turn}`, index === 0 ? this.user : this.client),
      );
    this.keepCalling('node-registry', 50, (turn) => this.moveNode(`rack-${turn}`));
    this.keepCalling('queue-config', 100, (turn) => this.configure(turn));
    this.keepCalling('audit', 100, () => this.client.call('audit.log', { app: 'lasting-lease', limit: 1 }));
    this.keepCalling('agent', 100, (turn) => this.runCommand(`command-${turn}`));
  }

  /** Until every caller has had the answer to a request that it sent from now on. */
  untilAllAnswered(): Promise<void> {
    const nowMs = performance.now();
    return until('every caller is answered', () => {
      if (this.failures.length > 0) throw new Error(this.failures.join('\n'));
      return this.callers.every(({ requests }) => (requests.at(-1)?.sentAtMs ?? 0) > nowMs);
    });
  }

  /** The longest that a caller of these streams has waited for an answer, counting only time since `fromMs`. */
  longestWaitMs(streams: readonly RequestStream[], fromMs: number): number {
    const waits = this.callers
      .filter(({ stream }) => streams.includes(stream))
      .flatMap(({ requests }) => requests.filter(({ answeredAtMs }) => answeredAtMs > fromMs))
      .map(({ sentAtMs, answeredAtMs }) => answeredAtMs - Math.max(sentAtMs, fromMs));
    return waits.reduce((longest, wait) => Math.max(longest, wait), 0);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.running);
  }

  private keepCalling(
    stream: RequestStream,
    pauseMs: number,
    send: (turn: number) => Promise<unknown>,
  ): void {
    const caller: Caller = { stream, requests: [] };
    const call = async (): Promise<void> => {
      for (let turn = 1; !this.stopped; turn++) {
        const sentAtMs = performance.now();
        await send(turn);
        caller.requests.push({ sentAtMs, answeredAtMs: performance.now() });
        await sleep(pauseMs);
      }
    };
    this.callers.push(caller);
    this.running.push(
      call().catch(
        ({ message }: Error) => void this.failures.push(`A caller of ${stream} failed: ${message}`),
      ),
    );
  }

  private async submit(id: string, task: object, client: Client = this.client): Promise<void> {
    await client.call('app.submit', { id, queue: 'all', tasks: [task] });
    this.acknowledged.submitted.push(id);
  }

  private async lease(id: string, client: Client): Promise<void> {
    await this.submit(id, { count: 3, attributes: { kind: 'leases' } }, client);
    await client.call('app.kill', { id });
    this.acknowledged.ended.push(id);
  }

  private command(rest: string): object {
    const script = `echo "$ALLOT_CONTAINER" >> "$0"; ${rest}`;
    return { command: ['sh', '-c', script, this.startsFile], attributes: { kind: 'agent' } };
  }

  private async runCommand(id: string): Promise<void> {
    await this.submit(id, this.command('true'));
    for await (const { app } of this.client.follow(id))
      if (app.endedAt !== undefined && app.state !== 'succeeded') throw new Error(`${id} is ${app.state}.`);
    this.acknowledged.ended.push(id);
  }

  private async moveNode(rack: string): Promise<void> {
    (await this.client.heartbeat('mover', { resources: { memory: 1 }, rack, expiry: '1d' })).stop();
    this.acknowledged.racks.push(rack);
  }

  private async configure(turn: number): Promise<void> {
    const comment = `turn-${turn}`;
    await this.client.call('config.apply', { files: configuration(turn), comment });
    this.acknowledged.comments.push(comment);
  }
}
