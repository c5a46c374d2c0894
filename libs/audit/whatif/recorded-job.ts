import type { Container } from '#core/cluster/entities';
import { maxNodeDeaths } from '#core/commands/end-container';
import type { AppAction, JobBehavior, Run } from './scenario';

/** What the log tells of one task. An attempt is known by its index and the retries used before it. */
class RecordedTask {
  readonly runs = new Map<string, Run>();
  /** The longest that an attempt was seen to run before it was cut short. */
  readonly atLeastMs = new Map<string, number>();
  /** Attempts that ran until their app, their time or the log ended. */
  readonly endless = new Set<string>();
  sumMs = 0;
}

const keyOf = ({ index, failures }: Container): string => `${index} ${failures}`;

/** An app of the real history, with the run times of its containers. */
export class RecordedJob implements JobBehavior {
  readonly acts: AppAction[] = [];
  private readonly tasks = new Map<string, RecordedTask>();

  /** Call once for each container: when it is told to stop, or else when it ends. */
  noteEnd(container: Container, atMs: number, batch: number): void {
    const { reason, exitCode, error, startedAtMs, setbacks } = container;
    const [task, key, ms] = [this.taskOf(container), keyOf(container), atMs - startedAtMs];
    if (reason === 'exited' || reason === 'released' || reason === 'out-of-memory' || reason === 'idle-gpu') {
      task.sumMs += ms - (task.runs.get(key)?.ms ?? 0);
      task.runs.set(key, { ms, ending: { reason, exitCode, error }, batch });
    } else if (reason === 'node-lost' && (setbacks?.deaths ?? 0) + 1 >= maxNodeDeaths) {
      // It was given up, and must not succeed just before its last node dies.
      this.noteEndless(container);
    } else if (reason === 'preempted' || reason === 'node-lost' || container.task.round?.broken) {
      task.atLeastMs.set(key, Math.max(ms, task.atLeastMs.get(key) ?? 0));
    } else this.noteEndless(container);
  }

  noteEndless(container: Container): void {
    this.taskOf(container).endless.add(keyOf(container));
  }

  runOf(container: Container): Run | undefined {
    const [task, key] = [this.taskOf(container), keyOf(container)];
    const known = task.runs.get(key);
    if (known || task.endless.has(key) || task.runs.size === 0) return known;
    const ms = Math.max(Math.round(task.sumMs / task.runs.size), task.atLeastMs.get(key) ?? 0);
    return { ms, ending: { reason: 'exited', exitCode: 0 }, batch: 0 };
  }

  private taskOf({ task: { record } }: Container): RecordedTask {
    if (!this.tasks.has(record.name)) this.tasks.set(record.name, new RecordedTask());
    return this.tasks.get(record.name)!;
  }
}
