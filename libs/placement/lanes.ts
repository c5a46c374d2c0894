import { type Account, type Cluster, Heap, type HeapItem, type Task } from '#lib/cluster';
import type { NodeSearch } from './node-search';
import { type Standing, loadOf, queuePrecedes, standingOf, taskPrecedes } from './order';

/** The tasks of one partition that fit on the same nodes. */
export interface Fit {
  readonly key: string;
  readonly search: NodeSearch;
  /** Whether the last search found no node. */
  full: boolean;
  groups: number;
  /** Its groups that stand in a lane. */
  standing: number;
  readonly parked: Set<Group>;
}

export interface Ask extends HeapItem {
  readonly task: Task;
  /** Tells when the task has been changed. */
  readonly setAt: number;
  readonly group: Group;
}

/** The asks of one leaf that fit on the same nodes: whatever blocks the first of them blocks them all. */
export interface Group extends HeapItem {
  readonly lane: Lane;
  readonly fit: Fit;
  readonly asks: Heap<Ask>;
  parkedIn: Set<Group> | undefined;
}

export const askPrecedes = (a: Ask, b: Ask): boolean => taskPrecedes(a.task, b.task);
const groupPrecedes = (a: Group, b: Group): boolean => askPrecedes(a.asks.first!, b.asks.first!);
const lanePrecedes = (a: Lane, b: Lane): boolean => queuePrecedes(a.standing, b.standing);

/** One queue in one partition, with what waits in it in the order of service. Empty lanes stand aside. */
export class Lane implements HeapItem {
  heapPlace = -1;
  standing: Standing;
  readonly children = new Heap<Lane>(lanePrecedes);
  readonly groups = new Heap<Group>(groupPrecedes);
  readonly groupsByFit = new Map<Fit, Group>();
  /** Groups in or under it that its maximum blocks. */
  readonly parked = new Set<Group>();

  constructor(
    private readonly state: Cluster,
    readonly account: Account,
    readonly parent: Lane | undefined,
  ) {
    this.standing = standingOf(state, account);
  }

  firstGroup(): Group | undefined {
    return this.children.first?.firstGroup() ?? this.groups.first;
  }

  add(group: Group): void {
    this.groups.put(group);
    this.stand();
  }

  remove(group: Group): void {
    this.groups.remove(group);
    this.standAside();
  }

  /** Call after its usage or its guarantee has changed. */
  reweigh(): void {
    this.standing.load = loadOf(this.state, this.account, this.standing.guaranteed);
    if (this.heapPlace >= 0) this.parent?.children.put(this);
  }

  private stand(): void {
    if (this.heapPlace >= 0 || !this.parent) return;
    this.parent.children.put(this);
    this.parent.stand();
  }

  private standAside(): void {
    if (this.groups.size + this.children.size > 0 || !this.parent) return;
    this.parent.children.remove(this);
    this.parent.standAside();
  }
}
