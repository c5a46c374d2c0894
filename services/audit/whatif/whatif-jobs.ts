import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Answers, Body, WhatifReport } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { SharedProgress } from './shared-progress';

export type WhatifRequest = Omit<Body<'audit.whatif'>, 'wait'>;

export abstract class Replayer {
  /** Settles only when the work has stopped, so that two replays never hold their memory at once. */
  abstract replay(
    request: WhatifRequest,
    progress: SharedProgress,
    signal: AbortSignal,
  ): Promise<WhatifReport>;
}

interface Job {
  request: WhatifRequest;
  progress: SharedProgress;
  stop: AbortController;
  outcome: Promise<WhatifReport>;
  /** The requests that wait for it. */
  askers: number;
  idleTimer?: NodeJS.Timeout;
}

const tooLong = `The what-if needs more than the limit of ${limits.auditRunSeconds} s; choose a shorter period, or run "allot whatif".`;

/**
 * Runs what-ifs one at a time, and keeps each user's latest. One outlasts a request, so its caller asks again and
 * again. Nothing is stored: after a takeover, the same request starts it anew.
 */
@Injectable()
export class WhatifJobs implements OnModuleDestroy {
  private readonly byUser = new Map<string, Job>();
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(private readonly replayer: Replayer) {}

  async ask(user: string, request: WhatifRequest, waitMs: number): Promise<Answers['audit.whatif']> {
    const known = this.byUser.get(user);
    const job = known && isDeepStrictEqual(known.request, request) ? known : this.start(user, request);
    clearTimeout(job.idleTimer);
    job.askers++;
    let timer: NodeJS.Timeout | undefined;
    try {
      const waited = new Promise<undefined>(
        (resolve) => (timer = setTimeout(() => resolve(undefined), waitMs)),
      );
      const report = await Promise.race([job.outcome, waited]);
      return report ? { report } : { progress: job.progress.read() };
    } catch (error) {
      // An outage is no outcome, so the same request tries again.
      if (!(error instanceof Refusal) || error.code === 'unavailable') this.forget(user, job);
      throw error;
    } finally {
      clearTimeout(timer);
      // NATS does not say when a caller has gone.
      if (--job.askers === 0 && this.byUser.get(user) === job)
        job.idleTimer = setTimeout(() => this.forget(user, job), 1000 * limits.whatifIdleSeconds).unref();
    }
  }

  /** The job stays known, so that a request that is still under way does not start it again. */
  cancel(user: string, id: string): void {
    const job = this.byUser.get(user);
    if (job?.request.id === id) job.stop.abort(new Refusal('conflict', 'The what-if was cancelled.'));
  }

  onModuleDestroy(): void {
    for (const [user, job] of this.byUser) this.forget(user, job);
  }

  private start(user: string, request: WhatifRequest): Job {
    const earlier = this.byUser.get(user);
    clearTimeout(earlier?.idleTimer);
    earlier?.stop.abort(new Refusal('conflict', 'You started another what-if, which ended this one.'));
    const [progress, stop] = [new SharedProgress(), new AbortController()];
    const turn = this.lastTurn.then(() => this.run(request, progress, stop));
    this.lastTurn = turn.catch(() => {});
    const stopped = new Promise<never>((_, reject) =>
      stop.signal.addEventListener('abort', () => reject(stop.signal.reason as Refusal)),
    );
    const job = { request, progress, stop, outcome: Promise.race([stopped, turn]), askers: 0 };
    this.byUser.set(user, job);
    return job;
  }

  private async run(
    request: WhatifRequest,
    progress: SharedProgress,
    stop: AbortController,
  ): Promise<WhatifReport> {
    stop.signal.throwIfAborted();
    const timer = setTimeout(
      () => stop.abort(new Refusal('invalid', tooLong)),
      1000 * limits.auditRunSeconds,
    );
    try {
      return await this.replayer.replay(request, progress, stop.signal);
    } finally {
      clearTimeout(timer);
    }
  }

  private forget(user: string, job: Job): void {
    job.stop.abort(new Refusal('unavailable', 'The what-if was interrupted; ask again.'));
    if (this.byUser.get(user) === job) this.byUser.delete(user);
  }
}
