import type { Task } from '#core/cluster/entities';
import type { Obstacle } from '#core/placement/diagnosis';

/** Figures about nodes leave out those on which the task runs, and count one member to each of the others. */
export function onePerNodeNote({ record, running }: Task, { code }: Obstacle): string | undefined {
  if (!record.onePerNode) return undefined;
  if (code === 'gang') return `With onePerNode, its ${record.count} members need as many different nodes.`;
  return running > 0 && (code === 'no-room' || code === 'locality')
    ? `With onePerNode, the ${running} node(s) on which it runs do not count.`
    : undefined;
}
