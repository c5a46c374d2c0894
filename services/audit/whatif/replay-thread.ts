import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { WhatifReport } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { ProcessSettings } from '#runtime/nest/connections';
import { type ThreadResult, fromThreadResult } from '#runtime/nest/thread-errors';
import { workerFor } from '#runtime/nest/worker-pool';
import { Faults } from '#runtime/replica/faults';
import type { ReplayTask } from './replay.worker';
import type { SharedProgress } from './shared-progress';
import type { Replayer, WhatifRequest } from './whatif-jobs';

const heapMb = limits.whatifHeapBytes / 2 ** 20;

/** Gives each replay a thread of its own, since ending the thread is the only way to stop one. */
@Injectable()
export class ReplayThread implements Replayer {
  constructor(
    private readonly settings: ProcessSettings,
    private readonly faults: Faults,
  ) {}

  async replay(request: WhatifRequest, progress: SharedProgress, signal: AbortSignal): Promise<WhatifReport> {
    const pool = workerFor(join(__dirname, 'replay.worker.js'), 0, { heapMb });
    // Unheard, the death of a thread that has no task would end the whole process.
    pool.on('error', (error) => this.faults.report(error, 'The thread of a what-if ended'));
    const task: ReplayTask = { request, databaseUrl: this.settings.databaseUrl, cells: progress.cells };
    progress.write('reading', 0);
    try {
      return fromThreadResult(
        (await pool.run(task, { name: 'replay', signal })) as ThreadResult<WhatifReport>,
      );
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      const message = `The what-if needs more than the limit of ${heapMb} MiB; choose a shorter period, or run "allot whatif".`;
      throw new Refusal('invalid', message);
    } finally {
      await pool.destroy();
    }
  }
}
