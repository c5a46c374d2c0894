import { setTimeout as sleep } from 'node:timers/promises';
import { type AllotEvent, type EventTypePattern, type TypesMatching, typesMatching } from '#contracts';
import { Refusal } from '#contracts/wire';
import type { Client } from '../client';
import { Consumer } from './consumer';
import { AllotContext } from './context';
import { runToEnd } from './failures';
import type { AllotOptions } from './options';
import { typesOf } from './patterns';
import { untilDone } from './retries';
import { type Settings, settingsOf } from './settings';

/** `@EventPattern('app.ended', ALLOT_TRANSPORT)` keeps a handler from the app's other transports. */
export const ALLOT_TRANSPORT = Symbol('Allot');

/** The payload of each pattern, as in `AllotEvents['app.*']`. */
export type AllotEvents = { [Pattern in EventTypePattern]: AllotEvent<TypesMatching<Pattern>> };

const bootstrapPatienceMs = 30_000;

type Handle = (event: AllotEvent, context: AllotContext) => unknown;
type StartHook = (transportId: symbol, context: AllotContext, done: () => Promise<void>) => unknown;
type EndHook = (transportId: symbol, context: AllotContext) => void;

/** A transport strategy of Nest's by its shape alone. `AllotModule` provides it. */
export class AllotTransport {
  readonly transportId: symbol = ALLOT_TRANSPORT;
  /** Tells Nest that failures are logged here. */
  readonly propagatesEventHandlerErrors = true;

  private readonly handlers: { pattern: string; types: string[]; handle: Handle }[] = [];
  private readonly stopping = new AbortController();
  private readonly settings: Settings;
  private readonly consumer?: Consumer;
  private startHook: StartHook = (_id, _context, done) => done();
  private endHook?: EndHook;
  /** Set by `listen` and by the bootstrap, which come in either order. Events flow once both are. */
  private types?: EventTypePattern[];
  private opened?: Promise<void>;
  private running?: Promise<void>;
  private closed?: Promise<void>;

  constructor(
    private readonly client: Client,
    options: AllotOptions,
  ) {
    this.settings = settingsOf(options);
    if (options.cursorStore)
      this.consumer = new Consumer(client, options.cursorStore, this.settings, this.stopping.signal);
  }

  /** Nest offers every handler that names no transport, those of `@MessagePattern` too. */
  addHandler(pattern: string, handle: Handle, isEventHandler = false): void {
    if (isEventHandler) this.handlers.push({ pattern, types: typesMatching(pattern), handle });
  }

  listen(started: (error?: unknown) => void): void {
    try {
      if (!this.consumer)
        throw new Refusal('invalid', 'AllotTransport needs a cursorStore in the options of AllotModule.');
      this.types = typesOf(this.handlers.map(({ pattern }) => pattern));
    } catch (error) {
      return started(error);
    }
    this.runIfReady().then(() => started(), started);
    setTimeout(() => {
      if (!this.opened && !this.closed)
        this.settings.logger.warn('Allot: events wait for app.init() or app.listen().');
    }, bootstrapPatienceMs).unref();
  }

  /** A hybrid app listens before its providers' `onModuleInit`, which the store and the handlers may need. */
  async onApplicationBootstrap(): Promise<void> {
    this.opened ??= this.consumer?.open();
    await this.runIfReady();
  }

  /** On a signal, Nest closes transports only after this hook and `beforeApplicationShutdown`. */
  onModuleDestroy(): Promise<void> {
    return this.close();
  }

  close(): Promise<void> {
    return (this.closed ??= this.drain());
  }

  unwrap(): Client {
    return this.client;
  }

  /** Tracers such as `@nestjs/observe` set these two hooks on every transport. */
  setOnProcessingStartHook(hook: StartHook): void {
    this.startHook = hook;
  }

  setOnProcessingEndHook(hook: EndHook): void {
    this.endHook = hook;
  }

  private async runIfReady(): Promise<void> {
    if (!this.opened) return;
    await this.opened;
    if (this.types) this.running ??= this.consumer?.run(this.types, (event) => this.deliver(event));
  }

  /** One handler at a time, so that a failure repeats only the one that failed. */
  private async deliver(event: AllotEvent): Promise<void> {
    const { signal } = this.stopping;
    for (const { pattern, types, handle } of this.handlers) {
      if (!types.includes(event.type)) continue;
      // A copy, since a handler that changes its payload must not change another's.
      const attempt = (count: number): Promise<void> =>
        this.runTraced(handle, new AllotContext(structuredClone(event), pattern, count, signal));
      const name = `the handler of ${pattern} for event ${event.seq}`;
      await untilDone(name, attempt, this.settings, signal);
    }
  }

  private runTraced(handle: Handle, context: AllotContext): Promise<void> {
    return new Promise((resolve, reject) => {
      const run = (): Promise<void> =>
        runToEnd(() => handle(context.event, context), context)
          .finally(() => this.endHook?.(this.transportId, context))
          .then(resolve, reject);
      Promise.resolve(this.startHook(this.transportId, context, run)).catch(reject);
    });
  }

  private async drain(): Promise<void> {
    this.stopping.abort();
    const { shutdownTimeoutMs, logger } = this.settings;
    const drained = new AbortController();
    const giveUp = sleep(shutdownTimeoutMs, undefined, { signal: drained.signal }).then(() =>
      logger.warn(
        `Allot: an event is unfinished after ${shutdownTimeoutMs} ms, and comes again at the next start.`,
      ),
    );
    await Promise.race([this.running, giveUp]).finally(() => drained.abort());
  }
}
