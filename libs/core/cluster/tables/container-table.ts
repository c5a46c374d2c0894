import type { Amounts, TaskRecord } from '#contracts';
import type { Binding } from '#core/resources/shape';
import type { Container } from '../entities';
import { type PackedColumns, packColumns } from './packed-columns';
import { SharedValues } from './shared-values';

type Ending = Pick<Container, 'state' | 'reason' | 'exitCode'>;

/** One entry for each container, oldest first. */
interface Columns {
  /** These two count from the container before, and the next two from the container's own grant. */
  seq: number[];
  startedAtMs: number[];
  changed: number[];
  endedAtMs: number[];
  epoch: number[];
  index: number[];
  attempt: number[];
  failures: number[];
  maxRuntime: (number | null)[];
  /** The place among the state's nodes, or the id of one that has been removed. */
  nodeId: (number | string)[];
  /** Places in the table's lists, or -1: a container may have no binding, and one that runs has no ending. */
  task: number[];
  binding: number[];
  ending: number[];
}

/** A new field of a container does not compile until it is saved, or listed here as one that is rebuilt. */
type Rare = Omit<Container, 'retired' | 'shape' | 'node' | 'account' | keyof Columns | keyof Ending> & {
  /** Set if its task has since changed its size. */
  size: (Pick<TaskRecord, 'devices'> & { resources: Amounts }) | undefined;
};

/** There may be a million containers. As a tuple each, they took twice the bytes, and a quarter of a load to parse. */
export interface ContainerTable {
  count: number;
  columns: PackedColumns<Columns>;
  tasks: [app: string, ordinal: number][];
  bindings: Binding[];
  endings: Ending[];
  /** By the container's place, for those that have any. */
  rare: Record<number, Partial<Rare>>;
}

function rareOf(container: Container): Rare | undefined {
  const { shape, task } = container;
  const rare: Rare = {
    size:
      shape.key === task.shape.key
        ? undefined
        : { resources: shape.amounts, devices: shape.devices.map(({ device }) => device).sort() },
    warning: container.warning,
    setbacks: container.setbacks,
    port: container.port,
    gpuUse: container.gpuUse,
    retimed: container.retimed,
    backfilled: container.backfilled,
    stopByMs: container.stopByMs,
    stuckAtMs: container.stuckAtMs,
    error: container.error,
    usage: container.usage,
  };
  for (const field in rare) if (rare[field as keyof Rare] !== undefined) return rare;
  return undefined;
}

export function containerTable(containers: Container[], nodePlaces: Map<string, number>): ContainerTable {
  const tasks = new SharedValues<ContainerTable['tasks'][number]>();
  const [bindings, endings] = [new SharedValues<Binding>(), new SharedValues<Ending>()];
  // prettier-ignore
  const columns: Columns = {
    seq: [], startedAtMs: [], changed: [], endedAtMs: [], epoch: [], index: [], attempt: [], failures: [],
    maxRuntime: [], nodeId: [], task: [], binding: [], ending: [],
  };
  const rare: ContainerTable['rare'] = {};
  let before = { seq: 0, startedAtMs: 0 };
  containers.forEach((container, place) => {
    const { seq, startedAtMs, endedAtMs, nodeId, task, binding, state, reason, exitCode } = container;
    columns.seq.push(seq - before.seq);
    columns.startedAtMs.push(startedAtMs - before.startedAtMs);
    columns.changed.push(container.changed - seq);
    columns.endedAtMs.push(endedAtMs === undefined ? 0 : endedAtMs - startedAtMs);
    columns.epoch.push(container.epoch);
    columns.index.push(container.index);
    columns.attempt.push(container.attempt);
    columns.failures.push(container.failures);
    columns.maxRuntime.push(container.maxRuntime ?? null);
    columns.nodeId.push(nodePlaces.get(nodeId) ?? nodeId);
    columns.task.push(tasks.placeOf([task.app.id, task.ordinal], task));
    columns.binding.push(binding ? bindings.placeOf(binding) : -1);
    columns.ending.push(
      state === 'running'
        ? -1
        : endings.placeOf({ state, reason, exitCode }, `${state} ${reason} ${exitCode}`),
    );
    const own = rareOf(container);
    if (own) rare[place] = own;
    before = container;
  });
  return {
    count: containers.length,
    columns: packColumns(columns),
    tasks: tasks.list,
    bindings: bindings.list,
    endings: endings.list,
    rare,
  };
}
