import type { Node, Task } from '#core/cluster/entities';
import type { FitClass } from '../pending/fit-class';
import type { NodePool } from '../pending/node-pool';
import { failedNodesOf } from '../rules/retry-node';
import { type Spot, withoutHeldRoom } from '../spots';
import type { PlacementPolicy } from './policy';

/**
 * Spots for up to `count` containers of a task, each where the policy would put it after those before it. A gang may
 * use the room that it holds. The nodes on which the task has failed are used only once the others are full, the latest
 * failure last. Rooms are left as they were.
 */
export function spotsOneByOne(
  task: Task,
  count: number,
  fit: FitClass,
  pool: NodePool,
  policy: PlacementPolicy,
): Spot[] {
  const { shape, onePerNode } = fit.requirements;
  const holds = task.record.gang ? task.holds : [];
  const classes = pool.classes();
  const failedOn = failedNodesOf(task);
  const slotsOf = (id: string): number[] => {
    const slot = pool.nodes.findIndex((node) => node.id === id);
    return slot < 0 ? [] : [slot];
  };
  const failed = [...new Set(failedOn)].flatMap(slotsOf);
  const spots: Spot[] = [];
  const changed = ({ node }: { node: Node }): void => pool.roomChanged(node, false);
  const fill = (): void => {
    while (spots.length < count) {
      const node = fit.nearestBestNode(pool, policy);
      if (!node) return;
      const spot = { node, binding: policy.bind(node, shape) };
      node.room.charge(shape, spot.binding, 1);
      changed(spot);
      spots.push(spot);
      if (onePerNode) classes.setHidden(pool.slotOf(node), true);
    }
  };

  withoutHeldRoom(holds, () => {
    holds.forEach(changed);
    for (const slot of failed) classes.setHidden(slot, true);
    fill();
    for (const slot of failed) {
      classes.setHidden(slot, false);
      fill();
    }
    for (const { node, binding } of spots) node.room.charge(shape, binding, -1);
    if (onePerNode) for (const { node } of spots) classes.setHidden(pool.slotOf(node), false);
  });
  [...holds, ...spots].forEach(changed);
  return spots;
}
