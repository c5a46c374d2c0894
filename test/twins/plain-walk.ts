import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Container, Node, Queue, Task } from '#core/cluster/entities';
import { type Entitlement, entitlementOf } from '#core/cluster/entitlement';
import type { Spot } from '#core/placement/spots';
import { mayUsePartition } from '#core/queues/tree';
import { onCardsWhere } from '#core/resources/cards';
import type { Shape } from '#core/resources/shape';
import {
  type ReadonlyVector,
  type Vector,
  memoryKind,
  sumOf,
  unitsAt,
  vcoresKind,
} from '#core/resources/vector';
import { plainChoice } from './plain-choice';

// The slow twin of `Placer`, for tests only: the walk of docs/explanation/architecture.md, with no index
// and no running sum.
// It knows no holds, user limits, waits, borrowing or other orders: see `plainConfiguration`.

interface Found extends Spot {
  task: Task;
}

function sortedBy<Item>(items: Item[], keyOf: (item: Item) => number[]): Item[] {
  return items.toSorted((a, b) => {
    const [left, right] = [keyOf(a), keyOf(b)];
    return left.map((value, place) => value - right[place]!).find((difference) => difference !== 0) ?? 0;
  });
}

function asks({ app, record, pending, running }: Task): boolean {
  const led = !app.master || app.master.record === record || app.master.running > 0;
  const allowed = mayUsePartition(app.queue!.settings, record.partition ?? '');
  return pending > 0 && !app.gate && allowed && led && running < (record.maxRunning ?? Infinity);
}

class Walk {
  private readonly running: Node[];
  private readonly containers: Container[];
  private readonly total: Vector;
  private readonly countedKinds: number[];

  constructor(
    private readonly state: Cluster,
    private readonly partition: string,
    private readonly nowMs: number,
  ) {
    const nodes = [...state.nodes.values()].filter((node) => node.partition.name === partition);
    this.running = sortedBy(
      nodes.filter((node) => node.state === 'running'),
      ({ seq }) => [seq],
    );
    this.containers = nodes.flatMap((node) => [...node.containers]);
    const draining = this.containers.filter(({ node }) => node!.state === 'draining');
    this.total = sumOf([
      ...this.running.map(({ room }) => room.total),
      ...draining.map(({ shape }) => shape.vector),
    ]);
    this.countedKinds = state.config.counted === 'all' ? [...state.kinds.list.keys()] : [memoryKind];
  }

  firstIn(queue: Queue): Found | undefined {
    for (const child of sortedBy(queue.children, (child) => this.rankOf(child))) {
      const found = this.firstIn(child);
      if (found) return found;
    }
    const apps = [...this.state.apps.values()].filter((app) => app.queue === queue);
    for (const task of sortedBy(apps, ({ priority, seq }) => [-priority, seq]).flatMap(
      ({ tasks }) => tasks,
    )) {
      if (!asks(task) || (task.record.partition ?? '') !== this.partition || !this.allows(queue, task))
        continue;
      for (const nodes of this.nearestFirst(task)) {
        const withRoom = nodes.filter((node) => this.takes(node, task));
        const spot = plainChoice(this.state, withRoom, this.shapeOf(task));
        const allowed = spot && this.onAllowedCard(queue, task, this.forRetry(task, spot));
        if (allowed) return { task, ...allowed };
      }
    }
    return undefined;
  }

  /** If a maximum forbids what the task takes of the chosen cards, it gets the first node with cards that it allows. */
  private onAllowedCard(queue: Queue, task: Task, spot: Spot): Spot | undefined {
    const allows = (vector: ReadonlyVector): boolean =>
      this.allows(queue, { ...task, shape: { ...task.shape, vector } });
    if (!task.shape.most || allows(spot.node.room.taken(task.shape, spot.binding).vector)) return spot;
    const shape = onCardsWhere(task.shape, allows);
    const failedOn = task.repeats.flat().at(-1)?.setbacks?.failedOn ?? [];
    const withRoom = this.nearestFirst(task)
      .flat()
      .filter((node) => shape && this.takes(node, { ...task, shape }));
    const [node] = sortedBy(withRoom, ({ id }) => [failedOn.indexOf(id)]);
    return node && { node, binding: node.room.bind(this.shapeOf(task, shape)) };
  }

  /** A retry that would go where it has failed takes the best other node, or else that of its oldest failure. */
  private forRetry(task: Task, spot: Spot): Spot {
    const failedOn = task.repeats.flat().at(-1)?.setbacks?.failedOn ?? [];
    if (!failedOn.includes(spot.node.id)) return spot;
    const levels = this.nearestFirst(task).map((nodes) => nodes.filter((node) => this.takes(node, task)));
    const untried = levels.map((nodes) => nodes.filter(({ id }) => !failedOn.includes(id)));
    const tried = failedOn.map((failed) => levels.flat().filter(({ id }) => id === failed));
    return plainChoice(
      this.state,
      [...untried, ...tried].find(({ length }) => length > 0)!,
      this.shapeOf(task),
    )!;
  }

  /** The task's own nodes, then those in its racks or theirs, then the rest. A strict task has only what it names. */
  private nearestFirst({ record: { nodes = [], racks = [], relaxLocality = true } }: Task): Node[][] {
    const theirs = relaxLocality ? nodes.map((id) => this.state.nodes.get(id)?.description.rack) : [];
    const distanceOf = ({ id, description: { rack } }: Node): number =>
      nodes.includes(id) ? 0 : rack !== undefined && [...racks, ...theirs].includes(rack) ? 1 : 2;
    const strict = !relaxLocality && nodes.length + racks.length > 0;
    return (strict ? [0, 1] : [0, 1, 2]).map((distance) =>
      this.running.filter(
        (node) => !node.silent && node.description.accepting !== false && distanceOf(node) === distance,
      ),
    );
  }

  private usedBy({ path }: Queue): Vector {
    const own = this.containers.filter(({ task }) => `${task.app.queuePath}.`.startsWith(`${path}.`));
    return sumOf(own.map(({ shape }) => shape.vector));
  }

  /** Queues with a guarantee first; then by how much of it the dominant kind uses; then the larger; then as written. */
  private rankOf(queue: Queue): number[] {
    const { capacity, guaranteed } = this.entitlementOf(queue);
    const used = this.usedBy(queue);
    const present = this.countedKinds.filter((kind) => unitsAt(this.total, kind) > 0);
    const dominantOf = (vector: ReadonlyVector): number =>
      sortedBy(present, (kind) => [-unitsAt(vector, kind) / this.total[kind]!])[0] ?? memoryKind;
    const whole = capacity > 0 ? guaranteed : this.total;
    const [kind, ofWhole] = [dominantOf(used), dominantOf(whole)];
    const load =
      (unitsAt(used, kind) * this.total[ofWhole]!) / Math.max(1, whole[ofWhole]! * this.total[kind]!);
    return [
      capacity > 0 ? 0 : 1,
      capacity > 0 ? this.standingOf(queue, load) : load,
      -capacity,
      queue.settings.ordinal,
    ];
  }

  /** A queue that waits for a device is ahead of all borrowers if it is owed that, and among them if it is not. */
  private standingOf(queue: Queue, load: number): number {
    const waiting = [...this.state.apps.values()]
      .filter(({ queuePath }) => `${queuePath}.`.startsWith(`${queue.path}.`))
      .flatMap(({ tasks }) => tasks)
      .filter(({ pending, record }) => pending > 0 && (record.partition ?? '') === this.partition);
    const wanted = this.countedKinds.filter(
      (kind) => kind > vcoresKind && waiting.some(({ shape }) => unitsAt(shape.vector, kind) > 0),
    );
    const dueIn = (one: Queue): number[] =>
      wanted.filter((kind) => unitsAt(this.entitlementOf(one).guaranteed, kind) > 0);
    const [due, { list }] = [dueIn(queue), this.state.kinds];
    const judged = due.filter(
      (kind) => !due.some((other) => other !== kind && list[other]!.name === list[kind]!.device),
    );
    const part = Math.min(
      ...judged.map(
        (kind) => unitsAt(this.usedBy(queue), kind) / this.entitlementOf(queue).guaranteed[kind]!,
      ),
    );
    if (part < 1) return Math.min(load, 1 - 1e-6 * (1 - part));
    if (load === 1) return 1 + 1e-6;
    return load < 1 && queue.parent!.children.some((one) => dueIn(one).length > 0) ? 1 + 1e-6 * load : load;
  }

  private entitlementOf(queue: Queue): Entitlement {
    const partition = this.state.partitions.get(this.partition)!;
    return entitlementOf(accountOf(partition, queue));
  }

  private allows(queue: Queue, task: Task): boolean {
    const used = this.usedBy(queue);
    const fits = this.countedKinds.every((kind) => {
      const [more, max] = [unitsAt(task.shape.vector, kind), unitsAt(this.entitlementOf(queue).max, kind)];
      return more === 0 || unitsAt(used, kind) + more <= max;
    });
    return fits && this.isWithinUserMax(queue, task) && (!queue.parent || this.allows(queue.parent, task));
  }

  /** A queue's `userMax` counts the user's work in every partition, except under a queue that states more. */
  private isWithinUserMax(queue: Queue, { app, shape }: Task): boolean {
    return Object.entries(queue.settings.written.userMax ?? {}).every(([name, max]) => {
      const counts = (leaf: Queue | undefined): boolean =>
        leaf === queue ||
        (!!leaf && (leaf.settings.written.userMax?.[name] ?? 0) <= max && counts(leaf.parent));
      const amountOf = (vector: ReadonlyVector): number => this.state.kinds.toAmounts(vector)[name] ?? 0;
      const own = [...this.state.nodes.values()]
        .flatMap(({ containers }) => [...containers])
        .filter(({ task }) => task.app.user === app.user && counts(task.app.queue));
      const all = sumOf([shape.vector, ...own.map((one) => one.shape.vector)]);
      return !counts(app.queue) || amountOf(shape.vector) === 0 || amountOf(all) <= max;
    });
  }

  private goneAtMs({ record: { maxRuntime = Infinity, command } }: Task): number {
    const toStop = command ? Math.max(60, this.state.config.preemption.grace + 30) : 0;
    return this.nowMs + (maxRuntime + toStop) * 1000;
  }

  /** For only the instances whose maintenance does not start before the task is gone. */
  private shapeOf(task: Task, shape = task.shape): Shape {
    return {
      ...shape,
      devices: shape.devices.map((ask) => ({ ...ask, outlastsMs: this.goneAtMs(task) - 0.001 })),
    };
  }

  private takes({ id, description, room, containers, maintenance = [] }: Node, task: Task): boolean {
    const [{ record }, shape] = [task, this.shapeOf(task)];
    if (maintenance.some(({ devices, startMs = 0 }) => !devices && startMs < this.goneAtMs(task)))
      return false;
    if (record.onePerNode && [...containers].some((container) => container.task === task)) return false;
    const counted = this.state.config.counted === 'all' ? shape.vector : shape.vector.with(vcoresKind, 0);
    return (
      (description.agent || !record.command) &&
      !record.avoid?.includes(id) &&
      Object.entries(record.attributes ?? {}).every(([key, allowed]) =>
        allowed.some((value) => value === description.attributes?.[key]),
      ) &&
      room.fits(shape, counted)
    );
  }
}

export function plainWalk(state: Cluster, nowMs = state.atMs): Found | undefined {
  for (const partition of [...state.partitions.keys()].sort()) {
    const found = new Walk(state, partition, nowMs).firstIn(state.root);
    if (found) return found;
  }
  return undefined;
}
