import { randomBytes } from 'node:crypto';
import type { NatsConnection } from 'nats';
import type { Answers, CallName, EventTypePattern, Request, Success } from '#contracts';
import { Refusal, subjects } from '#contracts/wire';
import { type EventCursor, type EventsOptions, type StreamedEvent, streamEvents } from './events';
import { type HeartbeatBody, type HeartbeatOptions, type Heartbeats, keepBeating } from './heartbeats';
import { NodeService } from './node/node-service';
import type { NodeOptions, RunningNode } from './node/options';
import { type CallOptions, request } from './request';
import { subjectName } from './subject-name';

export type Reply<Call extends CallName> = Success<Answers[Call]>;

/** The body may be left out where no field of it is required. */
type Arguments<Call extends CallName> =
  Partial<Request<Call>> extends Request<Call>
    ? [body?: Request<Call>, options?: CallOptions]
    : [body: Request<Call>, options?: CallOptions];

type PagedCall = { [Call in CallName]: 'next' extends keyof Answers[Call] ? Call : never }[CallName];
type ListCall = Extract<PagedCall, `${string}.list`>;
type Item<Call extends ListCall> = Call extends `${infer Noun}.list`
  ? Answers[Call] extends Record<`${Noun}s`, (infer One)[]>
    ? One
    : never
  : never;

export interface WatchOptions extends CallOptions {
  /** The `seq` of the last reply that was dealt with. */
  after?: number;
  tag?: string;
  limit?: number;
}

export interface LogsOptions extends CallOptions {
  /** The `offset` of the last reply that was dealt with. */
  from?: number;
  follow?: boolean;
}

/** These are safe to repeat only under an id. */
const creations = new Set<string>(['app.submit', 'reservation.create']);

const pollSeconds = 10;

const nounOf = (call: string): string => call.slice(0, call.indexOf('.'));

export class Client {
  private readonly closing = new AbortController();
  private readonly nodes = new Set<NodeService>();

  constructor(
    private readonly nats: NatsConnection,
    readonly user: string,
    private readonly deadlineMs: number,
  ) {}

  /** Any call. It is repeated while its outcome is unknown, and a refusal is thrown as a `Refusal`. */
  async call<Call extends CallName>(call: Call, ...[body, options]: Arguments<Call>): Promise<Reply<Call>> {
    return (await this.send(call, body ?? {}, options)) as Reply<Call>;
  }

  /** Each reply of a call that pages. */
  async *pages<Call extends PagedCall>(
    call: Call,
    body?: Request<Call>,
    options?: CallOptions,
  ): AsyncGenerator<Reply<Call>, void> {
    for (let from = {}; ;) {
      const page: Success<{ next?: string }> = await this.send(call, { ...body, ...from }, options);
      yield page as Reply<Call>;
      if (page.next === undefined) return;
      from = { cursor: page.next };
    }
  }

  /** Each item of a list, over all its pages. */
  async *list<Call extends ListCall>(
    call: Call,
    body?: Request<Call>,
    options?: CallOptions,
  ): AsyncGenerator<Item<Call>, void> {
    if (!call.endsWith('.list'))
      throw new TypeError(`list() takes only a *.list call. Use pages() for ${call}.`);
    for await (const page of this.pages(call, body, options))
      yield* (page as unknown as Record<string, Item<Call>[]>)[`${nounOf(call)}s`]!;
  }

  /** The changes of the user's apps, until the signal aborts or the client closes. It outlasts any outage. */
  async *watch(options: WatchOptions = {}): AsyncGenerator<Reply<'app.watch'>, void> {
    const { tag, limit, signal, deadlineMs = Infinity } = options;
    try {
      for (let { after } = options; ;) {
        const body = { after, tag, limit, wait: pollSeconds };
        const reply = await this.call('app.watch', body, { signal, deadlineMs });
        after = reply.seq;
        if (reply.apps.length + reply.containers.length > 0) yield reply;
      }
    } catch (error) {
      if (!signal?.aborted && !this.closing.signal.aborted) throw error;
    }
  }

  /**
   * Each event that the user may see, oldest first, until the signal aborts or the client closes. It outlasts any
   * outage. A cursor that a restore took back is thrown as a `conflict`, with `resume`.
   */
  events<Pattern extends EventTypePattern = EventTypePattern>(
    options: EventsOptions<Pattern> = {},
  ): AsyncGenerator<StreamedEvent<Pattern>, void> {
    const { signal } = options;
    return streamEvents(
      (body) => this.call('event.read', body, { signal, deadlineMs: Infinity }),
      options,
      () => this.closing.signal.aborted || signal?.aborted === true,
    );
  }

  /** The cursor of this moment: `events` gives all that happens after it. */
  async eventCursor(options?: CallOptions): Promise<EventCursor> {
    const { seq, epoch } = await this.call('event.read', {}, options);
    return { after: seq, epoch };
  }

  /** One app and its changed containers, from its submission until it and all of them have ended. */
  async *follow(id: string, options?: CallOptions): AsyncGenerator<Reply<'app.allocate'>, void> {
    for (let after = 0; ;) {
      const reply = await this.call('app.allocate', { id, after, wait: pollSeconds }, options);
      yield reply;
      if (reply.app.endedAt !== undefined && reply.app.running === 0 && !reply.more) return;
      after = reply.seq;
    }
  }

  /** A container's output so far, or with `follow` until its process has ended. */
  async *logs(id: string, options: LogsOptions = {}): AsyncGenerator<Reply<'container.logs'>, void> {
    const wait = options.follow ? pollSeconds : undefined;
    for (let { from } = options; ;) {
      const reply = await this.call('container.logs', { id, from, wait }, options);
      const isEmpty = reply.output.length === 0 && !reply.dropped && !reply.notes && !reply.files;
      if (!isEmpty) yield reply;
      if (reply.done || (isEmpty && !options.follow)) return;
      from = reply.offset;
    }
  }

  /** Registers a node, and then keeps it alive. A function is asked anew for each heartbeat. */
  async heartbeat(
    node: string,
    body: HeartbeatBody | (() => HeartbeatBody | Promise<HeartbeatBody>),
    options: HeartbeatOptions = {},
  ): Promise<Heartbeats> {
    const subject = subjects.heartbeat(subjectName(node, 'The node'));
    const beat = async (deadlineMs: number, signal?: AbortSignal): Promise<Success> =>
      request(this.nats, subject, typeof body === 'function' ? await body() : body, { deadlineMs, signal });
    await beat(this.deadlineMs);
    // A late heartbeat is replaced by a fresh one, not repeated for long.
    return keepBeating((signal) => beat(1000, signal), this.closing.signal, options);
  }

  /** Registers a node that runs commands, and serves it through `start` and `stop` until it is closed. */
  async node(name: string, options: NodeOptions): Promise<RunningNode> {
    const node = new NodeService(this.nats, subjectName(name, 'The node'), options, this.deadlineMs);
    this.nodes.add(node);
    void node.closed.then(() => this.nodes.delete(node));
    await node.joined;
    return node;
  }

  /** Ends watches, events and heartbeats too, and first closes each node. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.nodes].map((node) => node.close()));
    await this.nats.close();
  }

  private async send(call: string, body: object, options: CallOptions = {}): Promise<Success> {
    const { signal, patienceMs, deadlineMs = this.deadlineMs } = options;
    const subject = subjects.call(subjectName(call, 'The call'), this.user);
    if (!creations.has(call)) return request(this.nats, subject, body, { signal, patienceMs, deadlineMs });
    const id = (body as { id?: string }).id ?? `${nounOf(call)}-${randomBytes(8).toString('hex')}`;
    try {
      return await request(this.nats, subject, { ...body, id }, { signal, patienceMs, deadlineMs });
    } catch (error) {
      if (!(error instanceof Refusal) || error.code !== 'unavailable') throw error;
      throw new Refusal('unavailable', `${error.message} To send this again safely, give it the id ${id}.`);
    }
  }
}
