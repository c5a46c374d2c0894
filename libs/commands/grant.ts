import { type Draft, nextAttempt } from '#lib/cluster';
import type { Placement } from '#lib/placement';

export function grant(draft: Draft, { task, node }: Placement): void {
  const { index, attempt } = nextAttempt(task);
  draft.emit({
    type: 'container.granted',
    cause: task.setAt,
    app: task.app.id,
    task: task.record.name,
    index,
    attempt,
    node: node.id,
    devices: node.room.bind(task.shape),
  });
}
