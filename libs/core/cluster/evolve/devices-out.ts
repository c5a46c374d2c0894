import { isOut } from '#core/resources/amounts/devices-out';
import { eachBoundNeed } from '#core/resources/shape';
import type { Vector } from '#core/resources/vector';
import type { Cluster } from '../cluster';
import type { Container, Node } from '../entities';
import { isDrained } from '../maintenance';

/**
 * What a container has on those of its node's device instances that are out or drained, if it has anything there. Like a draining
 * node, such an instance is as large as what still runs on it. Otherwise a job on one of four GPUs that has failed
 * would count against the other three, and leave only two of them to be granted.
 */
export function takenOnDevicesOut(
  { kinds }: Cluster,
  { shape, binding }: Container,
  node: Node,
): Vector | undefined {
  const { devicesOut } = node.description;
  if (!devicesOut && !node.maintenance) return undefined;
  let taken: Vector | undefined;
  eachBoundNeed(shape, binding, ({ kind, units }, instance) => {
    const device = kinds.list[kind]!.device!;
    if (!isOut(devicesOut, device, instance) && !isDrained(node, device, instance)) return;
    taken ??= shape.vector.map(() => 0);
    taken[kind] = taken[kind]! + units;
  });
  return taken;
}
