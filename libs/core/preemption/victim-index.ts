import { leavesAtMs } from '#core/cluster/claims';
import type { Container, Node, Partition, Task } from '#core/cluster/entities';
import type { Shape } from '#core/resources/shape';

/**
 * Containers of one task with the same shape, in one partition. As victims they differ only in age, which matters
 * under `minRuntime`.
 */
export interface VictimGroup {
  /** Its index in `VictimIndex.groups`. */
  place: number;
  readonly shape: Shape;
  /** If a policy may not take the oldest, it may take none of them. */
  oldest: Container;
  size: number;
}

/** What runs on one node. */
export interface NodeVictims {
  /** The node's `changed`, since its containers' shapes change with its cards. */
  readonly changed: number;
  readonly newestSeq: number;
  /** Oldest first, and the group of each. */
  readonly containers: Container[];
  readonly groups: VictimGroup[];
  /** None of them will end before this without preemption. */
  firstLeavesAtMs: number;
}

/** How many containers are indexed between two points at which a round may stop. */
const sliceSize = 4096;

/** A container that joins a node is newer than all before it, so the same number and newest mean the same containers. */
function isCurrent({ changed, newestSeq, containers }: NodeVictims, node: Node): boolean {
  const now = node.containers;
  return changed === node.changed && newestSeq === now.newestSeq && containers.length === now.size;
}

/**
 * The containers of a partition, grouped for all the searches of many rounds. Grouping 200,000 anew took a sixth of
 * each round, and could not be interrupted. It finds what has changed by itself, so it costs nothing between rounds.
 */
export class VictimIndex {
  readonly groups: VictimGroup[] = [];
  readonly nodeVictims = new Map<Node, NodeVictims>();
  /** With the task's `record` as last seen, which is replaced when its containers get another `maxRuntime`. */
  private readonly byTask = new Map<Task, { record: Task['record']; groups: VictimGroup[] }>();

  constructor(private readonly partition: Partition) {}

  /**
   * Run it to its end before reading. It yields between slices of nodes that are new to it, and may be abandoned
   * there. Known nodes are done at once, or a busy cluster could change them faster than they are indexed.
   */
  *catchUp(): Generator<undefined> {
    const { nodes } = this.partition;
    for (const [node, known] of this.nodeVictims) {
      const stays = nodes.has(node);
      if (stays && isCurrent(known, node)) continue;
      if (stays) this.add(node);
      else this.nodeVictims.delete(node);
      for (const group of known.groups) if (--group.size === 0) this.drop(group);
    }
    for (const [task, known] of this.byTask) {
      if (task.stoppingContainers) this.noteLeavers(task.stoppingContainers);
      if (known.record !== task.record) this.noteLeavers(task.runningContainers ?? []);
      known.record = task.record;
      for (const group of known.groups)
        if (!this.isMember(group, group.oldest))
          group.oldest = this.membersOf(group).reduce((a, b) => (a.seq < b.seq ? a : b));
    }
    if (this.nodeVictims.size === nodes.size) return;
    let indexed = 0;
    for (const node of nodes) {
      if (this.nodeVictims.has(node)) continue;
      this.add(node);
      if ((indexed += node.containers.size) < sliceSize) continue;
      indexed = 0;
      yield;
    }
  }

  /** In no order. */
  membersOf(group: VictimGroup): Container[] {
    const { runningContainers = [], stoppingContainers = [] } = group.oldest.task;
    return [...runningContainers, ...stoppingContainers].filter((one) => this.isMember(group, one));
  }

  private isMember(group: VictimGroup, { shape, node }: Container): boolean {
    return shape === group.shape && node !== undefined && this.partition.nodes.has(node);
  }

  private noteLeavers(containers: Iterable<Container>): void {
    for (const container of containers) {
      const known = this.nodeVictims.get(container.node!);
      if (known) known.firstLeavesAtMs = Math.min(known.firstLeavesAtMs, leavesAtMs(container));
    }
  }

  private add(node: Node): void {
    const containers = [...node.containers];
    let firstLeavesAtMs = Infinity;
    for (const container of containers) firstLeavesAtMs = Math.min(firstLeavesAtMs, leavesAtMs(container));
    const groups = containers.map((container) => this.join(container));
    const { newestSeq } = node.containers;
    this.nodeVictims.set(node, { changed: node.changed, newestSeq, containers, groups, firstLeavesAtMs });
  }

  private join(container: Container): VictimGroup {
    const { task, shape, seq } = container;
    let known = this.byTask.get(task);
    if (!known) this.byTask.set(task, (known = { record: task.record, groups: [] }));
    for (const group of known.groups) {
      if (group.shape !== shape) continue;
      if (seq < group.oldest.seq) group.oldest = container;
      group.size++;
      return group;
    }
    const group = { place: this.groups.length, shape, oldest: container, size: 1 };
    known.groups.push(group);
    this.groups.push(group);
    return group;
  }

  private drop(group: VictimGroup): void {
    const last = this.groups.pop()!;
    if (last !== group) this.groups[(last.place = group.place)] = last;
    const { task } = group.oldest;
    const { groups } = this.byTask.get(task)!;
    groups.splice(groups.indexOf(group), 1);
    if (groups.length === 0) this.byTask.delete(task);
  }
}
