import type { ContainerView } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { Container } from '#core/cluster/entities';
import { containerView } from '#core/views/containers';

/** What makes jobs alike. */
export interface Likeness {
  user: string;
  name: string;
  task: string;
  size: string;
}

export interface PastRun extends Likeness {
  ms: number;
}

/** With fewer like runs, history says nothing. */
const minRuns = 3;
/** Of each likeness only the latest runs count. */
const maxRuns = 200;

/** Which instance of a device it had does not matter. */
function likenessOf(user: string, name: string, { task, resources }: ContainerView): Likeness {
  const parts = Object.entries(resources).map(([key, amount]) => `${key.replace(/\[.*\]/, '')}=${amount}`);
  return { user, name, task, size: parts.sort().join() };
}

export function likenessIn(state: Cluster, container: Container): Likeness {
  const { user, submission, id } = container.task.app;
  return likenessOf(user, submission.name ?? id, containerView(state, container));
}

/** A run that the cluster cut short says nothing of the job's length. */
export function pastRunsOf(user: string, name: string, view: ContainerView): PastRun[] {
  if (!view.endedAt || view.reason === 'preempted' || view.reason === 'node-lost') return [];
  return [{ ...likenessOf(user, name, view), ms: Date.parse(view.endedAt) - Date.parse(view.startedAt) }];
}

export function pastRunsIn(state: Cluster, ended = state.endedContainers.toArray()): PastRun[] {
  return ended.flatMap((container) => {
    const { user, submission, id } = container.task.app;
    return pastRunsOf(user, submission.name ?? id, containerView(state, container));
  });
}

/** The closest likeness first. */
function keysOf({ user, name, task, size }: Likeness): string[] {
  return [
    [user, name, task, size],
    [user, name, task],
    [user, size],
  ].map((parts) => JSON.stringify(parts));
}

/** How long a user's jobs of one name or size have run. */
export class LikeJobs {
  /** Shortest first. */
  private readonly lengths = new Map<string, number[]>();

  /** `runs` come oldest first. */
  constructor(runs: PastRun[]) {
    for (const run of [...runs].reverse()) {
      for (const key of keysOf(run)) {
        const lengths = this.lengths.get(key);
        if (!lengths) this.lengths.set(key, [run.ms]);
        else if (lengths.length < maxRuns) lengths.push(run.ms);
      }
    }
    for (const lengths of this.lengths.values()) lengths.sort((a, b) => a - b);
  }

  /** A quantile of the lengths of the like runs that got older than `ageMs`, or why there is none. */
  lengthMs(job: Likeness, ageMs: number, quantile: number): number | 'little-history' | 'unknown-length' {
    const known = keysOf(job).map((key) => this.lengths.get(key));
    for (const lengths of known) {
      const longer = lengths?.filter((ms) => ms > ageMs) ?? [];
      if (longer.length >= minRuns) return longer[Math.floor(quantile * longer.length)]!;
    }
    return known.some(Boolean) ? 'little-history' : 'unknown-length';
  }
}
