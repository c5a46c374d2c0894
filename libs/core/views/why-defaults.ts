import type { Task } from '#core/cluster/entities';
import type { Obstacle } from '#core/placement/diagnosis';
import { keysByDefault } from '#core/resources/amounts/by-default';

/** A task may wait for an amount that its owner never wrote. */
export function defaultsNote({ record }: Task, { code }: Obstacle): string | undefined {
  const keys = ['no-node-large-enough', 'no-room', 'gang', 'queue-max', 'user-limit', 'user-max'].includes(
    code,
  )
    ? keysByDefault(record)
    : [];
  return keys.length > 0
    ? `Its ${keys.join(' and ')} came from its queue's defaults; state less if it needs less.`
    : undefined;
}
