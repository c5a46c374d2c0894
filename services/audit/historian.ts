import { join } from 'node:path';
import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Runtime, workerFor } from '#lib/service-host';
import { Refusal, limits } from '#lib/wire';
import type { Question } from './history.worker';

const indexEveryMs = 5000;
const eventsAtOnce = 100_000;

/** Asks the history in a thread of its own, so that no question ever holds up a commit loop in this process. */
@Injectable()
export class Historian implements OnModuleDestroy {
  private readonly worker;

  constructor(@Inject(Runtime) private readonly runtime: Runtime) {
    this.worker = workerFor(join(__dirname, 'history.worker.js'), 10 * indexEveryMs, {
      workerData: runtime.servers.databaseUrl,
    });
    runtime.seating.whileSeated('audit', () => this.keepIndexing());
  }

  async ask(question: Question): Promise<object> {
    if (this.worker.queueSize >= limits.auditBacklog)
      throw new Refusal('unavailable', 'The audit service has too many questions waiting; ask again.');
    return (await this.worker.run(question, { name: 'ask' })) as object;
  }

  onModuleDestroy(): Promise<void> {
    return this.worker.destroy();
  }

  /** A question indexes what is left by itself. This keeps that little. */
  private keepIndexing(): () => void {
    const { clock, logger } = this.runtime.ports;
    let stopped = false;
    const round = async (): Promise<void> => {
      const level: unknown = await this.worker
        .run(eventsAtOnce, { name: 'index' })
        .catch((error: unknown) => {
          if (!stopped) logger.warn({ err: error }, 'Could not index the log');
        });
      if (!stopped) cancel = clock.after(level === false ? 0 : indexEveryMs, () => void round());
    };
    let cancel = clock.after(indexEveryMs, () => void round());
    return () => {
      stopped = true;
      cancel();
    };
  }
}
