import type { Cluster } from '#core/cluster/cluster';
import type { Node, QueueAccount, Task } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { isLargeEnough, requirementsOf } from '#core/placement/requirements';
import { isOverdrawn } from '#core/placement/rules/budget';
import { fitsGuarantee, hasScarce, isScarce, judgedKindsOf } from '#core/placement/rules/guarantee';
import { wholeAskOf } from '#core/placement/rules/limit-hold';
import { withoutHeldRoom } from '#core/placement/spots';
import { type ReadonlyVector, leftOf, memoryKind, unitsAt, vcoresKind } from '#core/resources/vector';

const usedBy = ({ used, countedHolds }: QueueAccount): ReadonlyVector => leftOf(used, countedHolds);

const borrows = (leaf: QueueAccount, kind: number): boolean =>
  unitsAt(usedBy(leaf), kind) > unitsAt(entitlementOf(leaf).guaranteed, kind);

/** The kinds of which a node has too little unused for the task, or for as many of its gang as the node could hold. */
function lackedOn(state: Cluster, task: Task, { room, holds }: Node): number[] {
  const { vector } = task.shape;
  const kinds = judgedKindsOf(state, vector, entitlementOf(task.account!.leaf).guaranteed);
  const fitting = kinds.map((kind) => Math.floor(unitsAt(room.total, kind) / vector[kind]!));
  const copies = task.record.gang ? Math.max(1, Math.min(task.pending, ...fitting)) : 1;
  return withoutHeldRoom(holds, () => kinds.filter((kind) => room.free(kind) < copies * vector[kind]!));
}

/** The other leaves that use a kind on a node. */
function usersOf(kind: number, { containers }: Node, own: QueueAccount): QueueAccount[] {
  const using = [...containers].filter(({ shape }) => unitsAt(shape.vector, kind) > 0);
  return [...new Set(using.map(({ account }) => account!.leaf))].filter((leaf) => leaf !== own);
}

function obstacleOn(state: Cluster, task: Task, node: Node): string | undefined {
  const { leaf } = task.account!;
  const lacked = lackedOn(state, task, node);
  for (const kind of lacked) {
    const immune = usersOf(kind, node, leaf).find(
      (one) => !one.queue.settings.preemptable && borrows(one, kind),
    );
    if (immune) return `${immune.queue.path} borrows the room and has preemptable: false`;
  }
  if (!hasScarce(state, task.shape.vector) || lacked.some(isScarce)) return undefined;
  for (const kind of [memoryKind, vcoresKind]) {
    if (!lacked.includes(kind) || unitsAt(entitlementOf(leaf).guaranteed, kind) > 0) continue;
    const users = usersOf(kind, node, leaf);
    const { name } = state.kinds.list[kind]!;
    if (users[0] && !users.some((one) => borrows(one, kind)))
      return `that has no ${name}, and ${users[0].queue.path} is guaranteed the ${name} that it uses. Add ${name} to the capacity of ${leaf.queue.path}`;
  }
  return undefined;
}

/** Why preemption does not win room for a task that is within its queue's guarantee. Empty if no setting is the cause. */
export function guaranteeNotWon(state: Cluster, task: Task): string {
  const { leaf } = task.account!;
  if (isOverdrawn(task)) return '';
  const { enabled, entitlement } = state.config.preemption;
  if (!enabled || entitlement !== 'guarantee' || !fitsGuarantee(state, leaf, usedBy(leaf), wholeAskOf(task)))
    return '';
  const requirements = requirementsOf(state, task);
  for (const node of leaf.partition.nodes) {
    const obstacle = isLargeEnough(requirements, node) && obstacleOn(state, task, node);
    if (obstacle) return ` It is within the guarantee of ${leaf.queue.path}, but ${obstacle}.`;
  }
  return '';
}
