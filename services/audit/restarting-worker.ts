import type { Piscina } from 'piscina';
import { Refusal } from '#contracts/wire';
import type { Faults } from '#runtime/replica/faults';
import { Turns, upkeep } from './turns';

/** A fault in one task is an ordinary error, which the thread outlives. */
function isDeath({ code, message }: NodeJS.ErrnoException): boolean {
  return code === 'ERR_WORKER_OUT_OF_MEMORY' || message.startsWith('worker exited');
}

/**
 * Runs tasks in turn on a pool of one thread, whose death costs only the task in hand. The tasks wait here, since
 * the pool starts a new thread only when it is handed one.
 */
export class RestartingWorker {
  readonly turns = new Turns();
  private pool: Piscina | undefined;
  private stopped = false;

  constructor(
    private readonly createPool: () => Piscina,
    private readonly faults: Faults,
  ) {}

  run(name: string, task: unknown, user = upkeep): Promise<unknown> {
    return this.turns.take(user, () => this.runNow(name, task));
  }

  /** Ends the thread between two tasks, which gives its memory back to the system. The next task starts another. */
  end(): Promise<void> {
    return this.turns.take(upkeep, () => this.destroyPool());
  }

  stop(): Promise<void> {
    this.stopped = true;
    return this.destroyPool();
  }

  private async destroyPool(): Promise<void> {
    const { pool } = this;
    this.pool = undefined;
    await pool?.destroy();
  }

  private openPool(): Piscina {
    // Unheard, the death of an idle thread would end the whole process.
    return (this.pool ??= this.createPool().on('error', (error) => this.logWorkerExit(error)));
  }

  private async runNow(name: string, task: unknown): Promise<unknown> {
    try {
      if (!this.stopped) return (await this.openPool().run(task, { name })) as unknown;
    } catch (error) {
      if (!this.stopped && !isDeath(error as Error)) throw error;
      if (!this.stopped) this.logWorkerExit(error);
    }
    throw new Refusal('unavailable', 'The audit service was interrupted; ask again.');
  }

  private logWorkerExit(error: unknown): void {
    this.faults.report(error, 'The thread that reads the history ended');
  }
}
