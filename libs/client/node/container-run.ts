import { setTimeout as sleep } from 'node:timers/promises';
import type { Report, StartOrder } from '#contracts';
import { limits } from '#contracts/wire';
import type { Exit, Handlers } from './options';

export type Finished = Report['finished'][number];

const stopRetryMs = 1000;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** One end that the scheduler refuses would hold back every other in its report, so each is checked here. */
function exitOf(result: Exit | number | void): Exit {
  const { exitCode, error, usage } = typeof result === 'number' ? { exitCode: result } : (result ?? {});
  if (exitCode !== undefined && exitCode !== (exitCode | 0))
    throw new Error(`The node service gave the exit code ${exitCode}, which is no 32-bit whole number.`);
  const text = error === undefined ? undefined : messageOf(error).slice(0, limits.textLength);
  return JSON.parse(JSON.stringify({ exitCode, error: text, usage })) as Exit;
}

/** One container, from the call of `start` until the author's handlers are done with it. */
export class ContainerRun {
  readonly ended: Promise<Finished>;
  private readonly aborter = new AbortController();
  private hasExited = false;
  private stopping: Promise<void> | undefined;
  private warnedOf: string | undefined;

  constructor(
    private readonly order: StartOrder,
    private readonly handlers: Handlers,
    private readonly onError: (error: Error) => void,
  ) {
    this.ended = this.run();
  }

  stop(): void {
    if (!this.hasExited) this.stopping ??= this.keepStopping();
  }

  /** `aheadMs` is how far this machine's clock is ahead of the cluster's. */
  async warn(deadline: string, aheadMs: number): Promise<void> {
    if (!this.handlers.warn || this.hasExited || this.stopping || this.warnedOf === deadline) return;
    this.warnedOf = deadline;
    try {
      await this.handlers.warn(this.order, new Date(Date.parse(deadline) + aheadMs));
    } catch (error) {
      this.tell('warn', error);
    }
  }

  private async run(): Promise<Finished> {
    const { id } = this.order;
    let exit: Exit;
    try {
      exit = exitOf(await this.handlers.start(this.order, this.aborter.signal));
    } catch (error) {
      exit = { error: messageOf(error).slice(0, limits.textLength) };
    }
    this.hasExited = true;
    // Whether an end answers a warning is for the scheduler to say, which knows if that was withdrawn.
    if (!this.stopping) return { id, ...exit, reason: this.warnedOf ? undefined : 'exited' };
    await this.stopping;
    // After an order to stop, the scheduler puts the reason of its order in place of this one.
    return { id, exitCode: exit.exitCode, usage: exit.usage, reason: 'node-lost' };
  }

  private async keepStopping(): Promise<void> {
    this.aborter.abort();
    do {
      try {
        await this.handlers.stop(this.order);
        return;
      } catch (error) {
        this.tell('stop', error);
        await sleep(stopRetryMs);
      }
    } while (!this.hasExited);
  }

  private tell(handler: string, cause: unknown): void {
    this.onError(
      new Error(`${handler} failed for container ${this.order.id}: ${messageOf(cause)}`, { cause }),
    );
  }
}
