import { countIndexes } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { kindOfAsk } from '#core/cluster/waiting-kinds';
import { shapeKey } from '#core/resources/shape';
import type { AskedTask } from './task-record';

/** Refuses tasks that would give a user more than `limits.userAskKinds` kinds of waiting task. */
export function requireRoomForKinds(state: Cluster, user: string, tasks: AskedTask[]): void {
  const waiting = state.owners.get(user)?.waitingKinds;
  if (!waiting || waiting.size + tasks.length <= limits.userAskKinds) return;
  const kinds = tasks
    .filter(({ record }) => countIndexes(record) > 0)
    .map(({ record }) => kindOfAsk(shapeKey(record.resources, record.devices ?? []), record));
  const added = new Set(kinds.filter((kind) => !waiting.has(kind))).size;
  if (added === 0 || waiting.size + added <= limits.userAskKinds) return;
  throw new Refusal(
    'conflict',
    `tasks: ${user} may have ${limits.userAskKinds} kinds of task waiting, which differ in size, nodes or maxRuntime; use fewer kinds, or wait until some have started.`,
  );
}
