import type { Cluster } from '#core/cluster/cluster';
import type { Node, Partition, Task } from '#core/cluster/entities';
import { largestNode } from '#core/cluster/totals';
import { type ReadonlyVector, memoryKind, shortKind, vcoresKind } from '#core/resources/vector';
import { hasDevice } from '../choice/device-nodes';
import { spotsOneByOne } from '../choice/one-by-one';
import { pack } from '../choice/pack';
import type { PlacementPolicy } from '../choice/policy';
import { spread } from '../choice/spread';
import { UsablePolicy } from '../choice/usable';
import { requirementsKey } from '../requirements';
import { maintenanceKeyOf } from '../rules/maintenance';
import type { Spot } from '../spots';
import { FitClass, type WaitPhase } from './fit-class';
import { NodePool } from './node-pool';
import type { AskGroup } from './queue-asks';

/**
 * How many unused classes are kept with their searches, since the next submission is likely to resemble an earlier
 * one.
 */
const maxIdle = 1024;
/** A class keeps its task's lists of nodes in memory, and its key is as long as they are. */
const maxIdleKeyLength = 256 * 1024;

/** The fit classes of one partition, and which of them are known to have no node. */
export class FitClasses {
  /** How many active groups have a class that is not known to be full. At zero a walk finds no node. */
  placeableGroups = 0;
  /** Read it through `nodes`. `AskIndexes` hands it from one index to the next. */
  pool: NodePool | undefined;
  private usable: UsablePolicy | undefined;
  private readonly byKey = new Map<string, FitClass>();
  private readonly searched = new Set<FitClass>();
  private readonly idle = new Set<FitClass>();
  private idleKeyLength = 0;
  private readonly full = new Set<FitClass>();
  /** The full ones that no node could run even if empty. They are not searched again until the nodes change. */
  private readonly impossible = new Set<FitClass>();
  private readonly holding = new Set<FitClass>();
  /** The least memory and vcores that any task here asks for. Kept up to date only while some task may hold. */
  private smallestAsk: ReadonlyVector = [];
  private readonly changed = new Set<Node>();
  private sizesChanged = false;
  private roomGained = false;
  private namesNodes = false;

  constructor(
    private readonly state: Cluster,
    private readonly partition: Partition,
    private readonly isEligible: (node: Node) => boolean,
  ) {}

  get empty(): boolean {
    return this.byKey.size === this.idle.size;
  }

  *inUse(): Generator<FitClass> {
    for (const fit of this.byKey.values()) if (fit.groups.size > 0) yield fit;
  }

  /** Those in use, less those that are known to be impossible. */
  satisfiable(): ReadonlySet<FitClass> {
    return this.searched;
  }

  fitOf(task: Task, phase: WaitPhase): FitClass {
    // The usual phase adds nothing, so that the key is the shape's own string, whose hash is known.
    const phaseKey = (phase.range === 'anywhere' ? '' : ` ${phase.range}`) + (phase.mayHold ? '+' : '');
    const key = requirementsKey(task) + maintenanceKeyOf(this.state, task, phase.atMs) + phaseKey;
    this.namesNodes ||= task.record.nodes !== undefined;
    let fit = this.byKey.get(key);
    if (!fit) this.byKey.set(key, (fit = new FitClass(key, this.state, task, phase)));
    return fit;
  }

  join(group: AskGroup): void {
    const { fit } = group;
    if (fit.groups.add(group).size > 1) return;
    if (this.idle.delete(fit)) this.idleKeyLength -= fit.key.length;
    this.searched.add(fit);
    if (fit.phase.mayHold) this.holding.add(fit);
    this.sizesChanged = true;
  }

  leave(group: AskGroup): void {
    const { fit } = group;
    fit.groups.delete(group);
    if (fit.groups.size > 0) return;
    this.setFull(fit, false);
    for (const classes of [this.holding, this.searched, this.impossible]) classes.delete(fit);
    this.sizesChanged = true;
    // One task's own class is of no use to another, and would keep its app in memory.
    if (fit.requirements.apart?.pending === 0) return void this.byKey.delete(fit.key);
    this.idle.add(fit);
    this.idleKeyLength += fit.key.length;
    for (const oldest of this.idle) {
      if (this.idle.size <= maxIdle && this.idleKeyLength <= maxIdleKeyLength) break;
      this.idleKeyLength -= oldest.key.length;
      this.idle.delete(oldest);
      this.byKey.delete(oldest.key);
    }
  }

  countActive(fit: FitClass, more: number): void {
    fit.activeGroups += more;
    if (!fit.full) this.placeableGroups += more;
  }

  nodeChanged(node: Node): void {
    this.changed.add(node);
    if (!this.pool?.update(node)) this.pool = undefined;
    this.roomGained = true;
  }

  /** Returns false if no task here names nodes, so that racks in other partitions cannot matter. */
  racksChanged(): boolean {
    this.roomGained ||= this.namesNodes;
    return this.namesNodes;
  }

  /** Call once after any number of nodes have changed. */
  nodesChanged(): void {
    const changed = [...this.changed].filter(
      (node) => this.partition.nodes.has(node) && this.isEligible(node),
    );
    this.changed.clear();
    for (const fit of this.byKey.values()) fit.nodesChanged(changed);
    for (const fit of this.impossible) for (const classes of [this.full, this.searched]) classes.add(fit);
    this.impossible.clear();
  }

  roomChanged(node: Node, gained: boolean): void {
    this.pool?.roomChanged(node, gained);
    this.roomGained ||= gained;
  }

  /** A node with room or else, for a task that may hold, one to hold. */
  nodeFor(fit: FitClass): Node | undefined {
    const node = fit.full ? undefined : this.search(fit);
    if (!node) this.setFull(fit, true);
    return node;
  }

  /** Where a task goes under the setting `placement`, given the node with room that `nodeFor` found. */
  spotFor(fit: FitClass, oldest: Node): Spot {
    const { shape } = fit.requirements;
    const policy = this.policy();
    if (!policy) return { node: oldest, binding: oldest.room.bind(shape) };
    const node = fit.bestNode(this.nodes(), policy, oldest);
    return { node, binding: policy.bind(node, shape) };
  }

  /**
   * Where a gang's members or a retry go under the setting `placement`. `firstFit` are spots for all of them, which
   * stand if the policy has no preference, or if its choice of instances leaves one without room.
   */
  spotsFor(fit: FitClass, task: Task, firstFit: Spot[]): Spot[] {
    const policy = this.policy();
    const spots = policy && spotsOneByOne(task, firstFit.length, fit, this.nodes(), policy);
    return spots?.length === firstFit.length ? spots : firstFit;
  }

  /** Whether a task is a gang that would not fit even on empty nodes. */
  isOversized(fit: FitClass, { record, pending }: Task): boolean {
    if (!record.gang) return false;
    const whole = fit.requirements.counted.map((units) => units * pending);
    return shortKind(whole, [], this.partition.total) >= 0 || !fit.mayEverFit(this.nodes(), pending);
  }

  isPossible(fit: FitClass): boolean {
    return fit.isPossible(this.nodes());
  }

  /** Searches again for the classes that were full, and calls `reopened` for each that now has a node. */
  refresh(reopened: (fit: FitClass) => void): void {
    if (this.sizesChanged && this.holding.size > 0) this.findSmallestAsk();
    if (!this.roomGained) return;
    this.roomGained = false;
    if (this.full.size === 0) return;
    const [pool, largest] = [this.nodes(), largestNode(this.state)];
    for (const fit of this.full) {
      const { counted, apart } = fit.requirements;
      // A node that is closed to a task opens with the end of a container, though no node changes.
      if (shortKind(counted, [], largest) >= 0 || (!apart && !fit.isPossible(pool))) {
        for (const classes of [this.full, this.searched]) classes.delete(fit);
        this.impossible.add(fit);
        continue;
      }
      if ((!fit.phase.mayHold && !pool.mayHaveRoom(counted)) || !this.search(fit)) continue;
      this.setFull(fit, false);
      reopened(fit);
    }
  }

  nodes(): NodePool {
    return (this.pool ??= new NodePool(this.partition, this.isEligible));
  }

  /** Undefined if all nodes would score the same, so that the oldest can be taken without scoring. */
  private policy(): PlacementPolicy | undefined {
    const { config, mix, kinds } = this.state;
    if (config.placement !== 'usable') return config.placement === 'pack' ? pack : spread;
    if (!hasDevice(this.partition.total, kinds)) return undefined;
    if (this.usable?.common !== mix.common) this.usable = new UsablePolicy(this.state);
    return this.usable;
  }

  private search(fit: FitClass): Node | undefined {
    const pool = this.nodes();
    return fit.nodeWithRoom(pool) ?? (fit.phase.mayHold ? fit.nodeToHold(pool, this.smallestAsk) : undefined);
  }

  private findSmallestAsk(): void {
    this.sizesChanged = false;
    const smallestAsk = [Infinity, Infinity];
    for (const { requirements } of this.inUse()) {
      for (const kind of [memoryKind, vcoresKind])
        smallestAsk[kind] = Math.min(smallestAsk[kind]!, requirements.counted[kind]!);
    }
    // In a shared partition, a borrower as small as the minimum allocation could take the room.
    const { config, calculator } = this.state;
    if (config.sharedPartitions.includes(this.partition.name))
      smallestAsk.forEach(
        (units, kind) => (smallestAsk[kind] = Math.min(units, calculator.minimum[kind] ?? 0)),
      );
    if (smallestAsk.every((units, kind) => units === this.smallestAsk[kind])) return;
    this.smallestAsk = smallestAsk;
    this.roomGained = true;
  }

  private setFull(fit: FitClass, full: boolean): void {
    if (fit.full === full) return;
    fit.full = full;
    this.placeableGroups += full ? -fit.activeGroups : fit.activeGroups;
    if (full) this.full.add(fit);
    else this.full.delete(fit);
  }
}
