import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { UsedHours } from '#contracts';
import type { UncountedSpan } from '#core/commands/opening-balance';
import { ProcessSettings } from '#runtime/nest/connections';
import { type ThreadResult, fromThreadResult } from '#runtime/nest/thread-errors';
import { workerFor } from '#runtime/nest/worker-pool';
import { Faults } from '#runtime/replica/faults';
import type { UsageHistory } from './opening-balances';

/** Replays in a worker thread, whose copy of the state is freed when it ends. */
@Injectable()
export class UsageInWorker implements UsageHistory, OnApplicationShutdown {
  private readonly worker = workerFor(join(__dirname, 'usage.worker.js'), 1000);

  constructor(
    private readonly settings: ProcessSettings,
    faults: Faults,
  ) {
    this.worker.on('error', (error: unknown) => faults.report(error, 'The thread that adds up usage ended'));
  }

  async usageIn(span: UncountedSpan): Promise<UsedHours[]> {
    const task = { databaseUrl: this.settings.databaseUrl, span };
    return fromThreadResult((await this.worker.run(task, { name: 'addUp' })) as ThreadResult<UsedHours[]>);
  }

  onApplicationShutdown(): Promise<void> {
    return this.worker.destroy();
  }
}
