import type { ContainerView } from '#contracts';

const rangesNamed = 200;

export function hasFailed({ reason, exitCode, error }: ContainerView): boolean {
  if (reason === 'timeout' || reason === 'out-of-memory' || reason === 'idle-gpu') return true;
  return (reason === 'exited' || reason === 'released') && (exitCode ?? error ?? 0) !== 0;
}

/** Such as "1, 4-7, 17". */
function rangesOf(indexes: number[]): string {
  const ranges: [number, number][] = [];
  for (const index of indexes) {
    const last = ranges.at(-1);
    if (last?.[1] === index - 1) last[1] = index;
    else ranges.push([index, index]);
  }
  const texts = ranges
    .slice(0, rangesNamed)
    .map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  return texts.join(', ') + (ranges.length > rangesNamed ? ' and more' : '');
}

/** The indexes of an app whose last attempt failed. */
export class FailedIndexes {
  private readonly tasks = new Map<string, Set<number>>();
  private readonly seen = new Set<string>();

  /** Takes the ended containers, oldest first. */
  take(container: ContainerView): void {
    const { task, index, reason } = container;
    this.seen.add(task);
    if (hasFailed(container)) this.tasks.set(task, (this.tasks.get(task) ?? new Set()).add(index));
    else if (reason === 'exited' || reason === 'released') this.tasks.get(task)?.delete(index);
  }

  byTask(): Record<string, number[]> {
    const failed = [...this.tasks].filter(([, indexes]) => indexes.size > 0);
    return Object.fromEntries(failed.map(([task, indexes]) => [task, [...indexes].sort((a, b) => a - b)]));
  }

  lines(app: string): string[] {
    return Object.entries(this.byTask()).map(
      ([task, indexes]) =>
        `${indexes.length} ${indexes.length > 1 ? 'indexes' : 'index'} of task "${task}" failed: ${rangesOf(indexes)}. ` +
        `See "allot logs ${app}${this.seen.size > 1 ? ` --task ${task}` : ''} --index ${indexes[0]}".`,
    );
  }
}
