import { join } from 'node:path';
import { Piscina } from 'piscina';
import type { Commit } from '#runtime/replica/ports';
import type { Judge, Judgement } from './decision-judge';

const batchBytes = 1 << 20;
/** Enough that the thread has work while the replay compares a snapshot. */
const batchesAhead = 16;

/** The audits of decisions share nothing with the replay and take a third of the time, so they run beside it. */
class JudgeThread implements Judge {
  private readonly sent: Promise<Judgement>[] = [];
  private batch: Commit[] = [];
  private bytes = 0;

  constructor(private readonly thread: Piscina) {}

  async take(commit: Commit): Promise<boolean> {
    this.batch.push(commit);
    this.bytes += commit.events.length;
    if (this.bytes >= batchBytes) this.send();
    return this.sent.length <= batchesAhead || !(await this.sent.shift()!).breach;
  }

  /** Awaits every batch, so that one that the thread failed on is never passed over. */
  async judgement(): Promise<Judgement> {
    this.send();
    return (await Promise.all(this.sent.splice(0))).at(-1)!;
  }

  private send(): void {
    const judged = this.thread.run(this.batch, { name: 'take' }) as Promise<Judgement>;
    [this.batch, this.bytes] = [[], 0];
    // It may fail before its turn to be awaited.
    judged.catch(() => {});
    this.sent.push(judged);
  }
}

export async function withJudgeThread<Result>(use: (judge: Judge) => Promise<Result>): Promise<Result> {
  const thread = new Piscina({
    filename: join(__dirname, 'judge.worker.js'),
    minThreads: 1,
    maxThreads: 1,
    // Batches wait in the thread's own queue, in order, and not for this thread to hand them over.
    concurrentTasksPerWorker: batchesAhead + 2,
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  // The pool would replace a thread that died with one that knows nothing of the log so far.
  const death = new Promise<never>((_, reject) => thread.once('error', reject));
  try {
    return await Promise.race([use(new JudgeThread(thread)), death]);
  } finally {
    await thread.destroy();
  }
}
