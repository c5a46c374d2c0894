import { limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Node, Partition, Task } from '#core/cluster/entities';
import { runsOf } from '#core/cluster/runs';
import { largestNode } from '#core/cluster/totals';
import { type ReadonlyVector, shortKind } from '#core/resources/vector';
import { hasOtherDevice } from '../choice/device-nodes';
import { NodeRanking } from '../choice/node-ranking';
import type { PlacementPolicy } from '../choice/policy';
import { type Requirements, hasRoom, isLargeEnough, requirementsOf } from '../requirements';
import { type LocalityRange, type NodeFilter, nodeFiltersOf } from '../rules/locality';
import { mostOn, withoutHeldRoom } from '../spots';
import type { NodePool } from './node-pool';
import { NodeSearch } from './node-search';
import type { AskGroup } from './queue-asks';

/** A backlog places a hold for each grant, so each looks at only so many nodes. */
const maxComparedToHold = 128;

/**
 * What a task may do after waiting as long as it has: how far from its preferred nodes it may go, and whether it
 * may hold one.
 */
export interface WaitPhase {
  range: LocalityRange;
  mayHold: boolean;
  /** The time at which this was so, which also decides the maintenance windows that it could outlast. */
  atMs: number;
}

/** The rest of what waiting gives a task. It does not change which nodes suit. */
export interface AskPhase extends WaitPhase {
  isStrict: boolean;
  mayHoldLimit: boolean;
}

/**
 * The tasks of one partition that have the same requirements and phase. They fit on the same nodes, and share one
 * search.
 */
export class FitClass {
  readonly requirements: Requirements;
  /** Whether the last search found no node. */
  full = false;
  readonly groups = new Set<AskGroup>();
  /** How many of its groups are not parked. */
  activeGroups = 0;
  readonly parked = new Set<AskGroup>();

  private readonly record: Task['record'];
  private filters: NodeFilter[] | undefined;
  private searches: NodeSearch[] | undefined;
  private rankings: (NodeRanking | undefined)[] = [];
  private holdSearches: { smallestAsk: ReadonlyVector; searches: NodeSearch[] } | undefined;
  private heldSearches: NodeSearch[] | undefined;
  private possible: boolean | undefined;
  private unsatisfiable: boolean | undefined;
  private mostEver: number | undefined;
  /** The last change of its task's app that `possible` and `unsatisfiable` allow for. */
  private appChanged = 0;

  constructor(
    readonly key: string,
    private readonly state: Cluster,
    task: Task,
    readonly phase: WaitPhase,
  ) {
    this.requirements = requirementsOf(state, task, phase.atMs);
    this.record = task.record;
  }

  nodeWithRoom(pool: NodePool): Node | undefined {
    const { requirements } = this;
    this.searches ??= this.searchesFor(requirements.counted, (node) => hasRoom(requirements, node));
    return firstFound(this.searches, pool);
  }

  /** The node that a policy scores best, among those at the same locality level as `nearest`, which has room. */
  bestNode(pool: NodePool, policy: PlacementPolicy, nearest: Node): Node {
    const distance = this.nodeFilters().findIndex((isInRange) => isInRange(nearest));
    return this.bestNodeAt(distance, pool, policy)!;
  }

  /** The node that a policy scores best, at the nearest locality level that has room. */
  nearestBestNode(pool: NodePool, policy: PlacementPolicy): Node | undefined {
    for (const distance of this.nodeFilters().keys()) {
      const node = this.bestNodeAt(distance, pool, policy);
      if (node) return node;
    }
    return undefined;
  }

  private bestNodeAt(distance: number, pool: NodePool, policy: PlacementPolicy): Node | undefined {
    const [classes, filters] = [pool.classes(), this.nodeFilters()];
    let ranking = this.rankings[distance];
    if (ranking?.classes !== classes || ranking.policy !== policy)
      ranking = this.rankings[distance] = new NodeRanking(
        classes,
        policy,
        this.requirements,
        filters[distance]!,
      );
    return ranking.best();
  }

  /** A hold is useful only on a node whose room another ask could take, that is, one with `smallestAsk` free. */
  nodeToHold(pool: NodePool, smallestAsk: ReadonlyVector): Node | undefined {
    if (this.holdSearches?.smallestAsk !== smallestAsk) {
      const suits = (node: Node): boolean => this.isWorthHolding(node, smallestAsk);
      this.holdSearches = { smallestAsk, searches: this.searchesFor(smallestAsk, suits) };
    }
    return firstFound(this.holdSearches.searches, pool);
  }

  /**
   * The oldest nodes to hold at the same locality level as `nearest`, which `nodeToHold` found. If one has a device
   * that the ask does not use, the oldest without such a device follow, even if they are full.
   */
  *nodesToHold(pool: NodePool, nearest: Node): Generator<Node> {
    const { smallestAsk } = this.holdSearches!;
    const isInRange = this.nodeFilters().find((filter) => filter(nearest))!;
    const { shape } = this.requirements;
    let anyOtherDevice = false;
    for (let slot = pool.slotOf(nearest), left = maxComparedToHold; slot >= 0 && left > 0;) {
      const node = pool.nodes[slot]!;
      if (isInRange(node) && this.isWorthHolding(node, smallestAsk)) {
        left--;
        anyOtherDevice ||= hasOtherDevice(node, shape);
        yield node;
      }
      slot = pool.firstWithRoom(smallestAsk, slot + 1);
    }
    for (let slot = 0, left = anyOtherDevice ? maxComparedToHold : 0; slot < pool.nodes.length && left > 0;) {
      const node = pool.nodes[slot++]!;
      if (hasOtherDevice(node, shape) || !isInRange(node) || !this.isWorthHolding(node, [])) continue;
      left--;
      yield node;
    }
  }

  /** Whether one container would fit on some held node, but for its holds. */
  fitsInHeldRoom(pool: NodePool): boolean {
    const suits = (node: Node): boolean =>
      node.holds.length > 0 && withoutHeldRoom(runsOf(node.holds), () => hasRoom(this.requirements, node));
    return firstFound((this.heldSearches ??= this.searchesFor([], suits)), pool) !== undefined;
  }

  /** Every node in range that may have room: the nearest first, and among those, the ones with other devices last. */
  *nodesWithRoom(pool: NodePool): Generator<Node> {
    const { counted, shape } = this.requirements;
    for (const isInRange of this.nodeFilters()) {
      const last: Node[] = [];
      for (
        let slot = pool.firstWithRoom(counted, 0);
        slot >= 0;
        slot = pool.firstWithRoom(counted, slot + 1)
      ) {
        const node = pool.nodes[slot]!;
        if (!isInRange(node)) continue;
        if (hasOtherDevice(node, shape)) last.push(node);
        else yield node;
      }
      yield* last;
    }
  }

  /** Whether no node of the cluster could ever run such a task. Under `atLimit: wait` it then blocks no other ask. */
  isUnsatisfiable(partition: Partition): boolean {
    const { requirements, record } = this;
    const constrained =
      requirements.agent ||
      requirements.apart !== undefined ||
      requirements.outlastsMs !== undefined ||
      requirements.shape.devices.length > 0 ||
      (record.attributes ?? record.avoid ?? record.relaxLocality) !== undefined;
    if (!constrained) return shortKind(requirements.counted, [], largestNode(this.state)) >= 0;
    this.followOwnContainers();
    return (this.unsatisfiable ??= ![...partition.nodes].some((node) => this.couldRunOn(node)));
  }

  isWithinRange(node: Node): boolean {
    return this.nodeFilters().some((isInRange) => isInRange(node));
  }

  /** Whether any node could run such a task, once empty. */
  isPossible(pool: NodePool): boolean {
    this.followOwnContainers();
    return (this.possible ??= pool.nodes.some((node) => this.couldRunOn(node)));
  }

  /** False if so many members would not fit at once even on empty nodes. */
  mayEverFit(pool: NodePool, members: number): boolean {
    this.mostEver ??= mostOn(this.requirements, this.inRange(pool), limits.gang, ({ room }) =>
      room.emptied(),
    );
    return members <= this.mostEver;
  }

  *inRange({ nodes }: NodePool): Generator<Node> {
    for (const node of nodes) if (this.isWithinRange(node)) yield node;
  }

  /** `changed` are those of the pool's nodes that have changed. Only they can make such a task possible. */
  nodesChanged(changed: Node[]): void {
    const stays =
      this.possible === false && !this.record.nodes && !changed.some((node) => this.couldRunOn(node));
    if (!stays) this.possible = undefined;
    this.unsatisfiable = this.mostEver = undefined;
    // A task that names nodes also looks in their racks, which may have changed.
    if (!this.record.nodes) return;
    this.filters = this.searches = this.holdSearches = this.heldSearches = undefined;
    this.rankings = [];
  }

  private followOwnContainers(): void {
    const { apart } = this.requirements;
    if (!apart || apart.app.changed === this.appChanged) return;
    this.appChanged = apart.app.changed;
    this.possible = this.unsatisfiable = undefined;
  }

  private couldRunOn(node: Node): boolean {
    return this.isWithinRange(node) && isLargeEnough(this.requirements, node);
  }

  private isWorthHolding(node: Node, smallestAsk: ReadonlyVector): boolean {
    return (
      node.holds.length === 0 &&
      smallestAsk.every((units, kind) => units === 0 || node.room.free(kind) >= units) &&
      isLargeEnough(this.requirements, node)
    );
  }

  private nodeFilters(): NodeFilter[] {
    return (this.filters ??= nodeFiltersOf(
      { record: this.record },
      this.phase.range,
      this.state.nodes.values(),
    ));
  }

  private searchesFor(need: ReadonlyVector, suits: NodeFilter): NodeSearch[] {
    return this.nodeFilters().map(
      (isInRange) => new NodeSearch(need, (node) => suits(node) && isInRange(node)),
    );
  }
}

function firstFound(searches: NodeSearch[], pool: NodePool): Node | undefined {
  for (const search of searches) {
    const node = search.chooseNode(pool);
    if (node) return node;
  }
  return undefined;
}
