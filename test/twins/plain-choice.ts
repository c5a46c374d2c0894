import type { Cluster } from '#core/cluster/cluster';
import type { Node } from '#core/cluster/entities';
import { penalties } from '#core/placement/choice/usable';
import { matches, requirementsFor } from '#core/placement/requirements';
import type { Spot } from '#core/placement/spots';
import type { Room } from '#core/resources/room';
import type { Binding, DeviceAsk, Shape } from '#core/resources/shape';
import { unitsAt } from '#core/resources/vector';

// The slow twin of the choice of node and instance, for tests only: every node, every instance and every common
// ask, as docs/explanation/placement.md words it.

const sum = (terms: number[]): number => terms.reduce((total, term) => total + term, 0);

function strandedOf(state: Cluster, node: Node, room: Room, device: string): number {
  const kind = state.kinds.indexOf({ name: device, device });
  const hostKinds = [...state.kinds.list.keys()].filter((other) => !state.kinds.list[other]!.device);
  const open = room.freeByInstance(kind);
  const free = sum(open);
  const asks = state.mix.common.flatMap(({ resources, devices, attributes, weight }) => {
    const requirements = requirementsFor(state, state.shapeOf(resources, devices), { attributes });
    const own = requirements.shape.devices.filter((ask) => ask.device === device && ask.pinned.length === 0);
    return own.map((ask) => ({ ask, weight, requirements }));
  });
  const unusable = asks.map(({ ask, weight, requirements }) => {
    const fitting = open.filter((_, instance) => room.instanceFits(instance, ask.needs));
    const fits =
      matches(requirements, node) &&
      fitting.length >= ask.unpinned &&
      hostKinds.every((other) => unitsAt(requirements.counted, other) <= Math.max(0, room.free(other)));
    return weight * (free - (fits ? sum(fitting) : 0));
  });
  const asked = (other: number): number =>
    sum(asks.map(({ weight, requirements }) => weight * unitsAt(requirements.counted, other)));
  const fed = hostKinds
    .filter((other) => asked(other) > 0 && asked(kind) > 0)
    .map((other) => Math.floor((Math.max(0, room.free(other)) * asked(kind)) / asked(other)));
  const unfed = free - Math.min(free, ...fed);
  return penalties.unusable * sum(unusable) + penalties.unfed * sum(asks.map(({ weight }) => weight)) * unfed;
}

function scoreOf(state: Cluster, { node, binding }: Spot, shape: Shape): number {
  const after = node.room.copy();
  after.charge(shape, binding, 1);
  if (state.config.placement === 'usable') {
    const devices = state.kinds.list.filter(({ name, device }) => name === device);
    return sum(
      devices.map(
        ({ name }) => strandedOf(state, node, after, name) - strandedOf(state, node, node.room, name),
      ),
    );
  }
  const parts = after.total.flatMap((total, kind) => (total > 0 ? [after.free(kind) / total] : []));
  return ((state.config.placement === 'pack' ? 1 : -1) * sum(parts)) / parts.length;
}

/** Every instance that has room, the fullest first. */
function eachInstance(room: Room, { device, needs }: DeviceAsk): Binding[] {
  return [...room.freeByInstance(needs[0]!.kind).entries()]
    .filter(([instance]) => room.instanceFits(instance, needs))
    .sort(([, a], [, b]) => a - b)
    .map(([instance]) => ({ [device]: [instance] }));
}

function bindingsOn({ config }: Cluster, { room }: Node, shape: Shape): (Binding | undefined)[] {
  if (config.placement !== 'usable')
    return [room.bind(shape, config.placement === 'pack' ? 'fullest' : 'emptiest')];
  const [ask] = shape.devices;
  const single = shape.devices.length === 1 && ask!.unpinned === 1 && ask!.pinned.length === 0;
  return single
    ? eachInstance(room, ask!).filter((binding) => !room.closesAny(shape, binding))
    : [room.bind(shape)];
}

function hasUnaskedDevice({ kinds }: Cluster, { room }: Node, shape: Shape): boolean {
  const asked = shape.devices.map(({ device }) => device);
  return kinds.list.some(
    ({ device }, kind) => device && !asked.includes(device) && unitsAt(room.total, kind) > 0,
  );
}

/** The choice among nodes that have room, given oldest first. */
export function plainChoice(state: Cluster, nodes: Node[], shape: Shape): Spot | undefined {
  const preferred = nodes.filter((node) => !hasUnaskedDevice(state, node, shape));
  return (preferred.length > 0 ? preferred : nodes)
    .flatMap((node) => bindingsOn(state, node, shape).map((binding) => ({ node, binding })))
    .map((spot) => ({ spot, score: scoreOf(state, spot, shape) }))
    .sort((a, b) => a.score - b.score)[0]?.spot;
}
