import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Container, Node, QueueAccount, Task, UserAccount } from '#core/cluster/entities';
import { type Reservation, usedIn } from '#core/cluster/reservations';
import { runsOf } from '#core/cluster/runs';
import { withoutHoldsIn } from '#core/placement/holds/counted-hold';
import { matches } from '#core/placement/requirements';
import { bindingMaxOf } from '#core/placement/rules/queue-max';
import { compareToLimit } from '#core/placement/rules/reach';
import {
  allButLast,
  grownUserLimitsIn,
  userLimitPassedWith,
  userLimitsIn,
} from '#core/placement/rules/user-limit';
import { overUserMax } from '#core/placement/rules/user-max';
import type { Spot } from '#core/placement/spots';
import type { Room } from '#core/resources/room';
import {
  type ReadonlyVector,
  type Vector,
  addTo,
  leftOf,
  shortKind,
  sumOf,
  unitsAt,
} from '#core/resources/vector';
import type { StarvedAsk } from './ask';
import { Leavers } from './leavers';

/** A limit that blocks an ask on every node: a queue's maximum, or its user's limit. */
export type Cap = { account: QueueAccount; user?: undefined } | { account?: undefined; user: UserAccount };

/**
 * A scratch view of the cluster, as it would be once some containers have ended and some asks have started. It
 * begins without holds and claims, and without the warned containers that are already stopping. It never changes
 * the state.
 */
export class Projection {
  /** The nodes that plans have changed, in order, so that cached searches can look at them again. */
  readonly touched: Node[] = [];
  private readonly rooms = new Map<Node, Room>();
  private readonly gone = new Set<Container>();
  private readonly leftNodes = new Set<Node>();
  /** For each task with `onePerNode`, the nodes that claims and plans have given it. */
  private readonly given = new Map<Task, Set<Node>>();
  private readonly leavers = new Map<Node, Leavers>();
  private readonly changes = new Map<object, Vector>();
  private readonly masterChanges = new Map<QueueAccount, Vector>();
  private readonly leaving = new Map<QueueAccount, Vector>();
  private readonly userLimits = new Map<UserAccount, ReadonlyVector | undefined>();

  constructor(readonly state: Cluster) {
    for (const { claim, leaf, shape } of state.reservedRooms.values())
      if (!claim) this.countUp(leaf, shape.vector, 1);
    for (const container of state.warned) if (container.state === 'stopping') this.remove(container);
  }

  /** A projection in which every accepted preemption has been carried out. */
  static ofClaims(state: Cluster): Projection {
    const projection = new Projection(state);
    for (const container of state.warned) projection.remove(container);
    for (const { holds, reserved } of state.claims.values()) {
      for (const { node, shape, binding, account, task } of holds) {
        projection.roomOf(node).charge(shape, binding, 1);
        projection.count(account.leaf, account, task.app, shape.vector, 1);
        projection.give(task, node, 1);
      }
      if (!reserved) continue;
      projection.roomOf(reserved.node).charge(reserved.shape, reserved.binding, 1);
      projection.countUp(reserved.leaf, reserved.shape.vector, 1);
    }
    return projection;
  }

  isGone(container: Container): boolean {
    return this.gone.has(container);
  }

  /** False only if no container has been removed from the node. */
  mayHaveGoneFrom(node: Node): boolean {
    return this.leftNodes.has(node);
  }

  roomOf(node: Node): Room {
    let room = this.rooms.get(node);
    if (room) return room;
    this.rooms.set(node, (room = node.room.copy()));
    for (const { shape, binding, count } of runsOf(node.holds)) room.charge(shape, binding, -count);
    for (const { shape, binding, claim } of node.reserved) if (claim) room.charge(shape, binding, -1);
    return room;
  }

  /** The same room, only to be read. Most nodes are as in the state, and a pass over them then copies nothing. */
  readRoomOf(node: Node): Room {
    return (
      this.rooms.get(node) ?? (node.holds.length + node.reserved.length > 0 ? this.roomOf(node) : node.room)
    );
  }

  /**
   * Removes the node's containers that will end by a time without preemption: those stopping but not stuck, and those
   * at their `maxRuntime`.
   */
  removeEndingBy(node: Node, byMs: number): void {
    if (!this.leavers.has(node)) this.leavers.set(node, new Leavers(node));
    for (const container of this.leavers.get(node)!.takeBy(byMs)) this.remove(container);
  }

  touch(where: { node: Node | undefined }[]): void {
    for (const node of new Set(where.map(({ node }) => node!))) this.touched.push(node);
  }

  remove(container: Container): void {
    if (this.gone.has(container)) return;
    this.gone.add(container);
    this.leftNodes.add(container.node!);
    this.charge(container, -1);
  }

  restore(container: Container): void {
    if (!this.gone.delete(container)) return;
    this.charge(container, 1);
    this.leavers.get(container.node!)?.putBack(container);
  }

  /** Starts (1) one container of an ask, or takes that back (-1). */
  place({ leaf, task, requirements: { shape } }: StarvedAsk, { node, binding }: Spot, sign: 1 | -1): void {
    this.roomOf(node).charge(shape, binding, sign);
    const { vector } = shape.most ? node.room.taken(shape, binding) : shape;
    if (task) this.count(leaf, task.account!, task.app, vector, sign);
    else this.countUp(leaf, vector, sign);
    if (task) this.give(task, node, sign);
  }

  /** Whether `onePerNode` closes nodes to a task here that are open to it in the state. */
  hasGivenNodesTo(task: Task): boolean {
    return this.given.has(task);
  }

  /** Where an ask fits on a node, on the device instances `liked` if those have room. */
  spotOn(ask: StarvedAsk, node: Node, liked?: Spot['binding']): Spot | undefined {
    const { shape, counted } = ask.requirements;
    if (!matches(ask.requirements, node) || !this.hasRoom(ask, node)) return undefined;
    const room = this.readRoomOf(node);
    return { node, binding: liked && room.fitsAt(shape, counted, liked) ? liked : room.bind(shape) };
  }

  hasRoom({ requirements: { shape, counted, onePerNode }, keptOn, task }: StarvedAsk, node: Node): boolean {
    if (onePerNode && this.given.get(task!)?.has(node)) return false;
    const room = this.readRoomOf(node);
    const kept = node.holds.length > 0 ? keptOn?.(node) : undefined;
    return (
      room.fits(shape, counted) && (!kept || shortKind(counted, sumOf([room.used, kept]), room.total) < 0)
    );
  }

  usedBy(whose: QueueAccount | UserAccount | App): Vector {
    const used = 'countedHolds' in whose ? leftOf(whose.used, whose.countedHolds) : [...whose.used];
    addTo(used, this.changes.get(whose) ?? []);
    return used;
  }

  usedIn(reservation: Reservation): Vector {
    return sumOf([usedIn(reservation), ...[...reservation.apps].map((app) => this.changes.get(app) ?? [])]);
  }

  leavingOf(leaf: QueueAccount): ReadonlyVector {
    return this.leaving.get(leaf) ?? [];
  }

  mastersIn(leaf: QueueAccount): Vector {
    return sumOf([leaf.runningMasters, this.masterChanges.get(leaf) ?? []]);
  }

  /**
   * Whether the ask would take the partition past its total. That can be so although a node has room, if another
   * has shrunk below its usage.
   */
  overfills({ leaf: { partition }, copies, requirements: { shape } }: StarvedAsk): boolean {
    const used = this.usedBy(accountOf(partition, this.state.root));
    return (
      this.state.calculator.shortKind(
        shape.vector.map((units) => units * copies),
        used,
        partition.total,
      ) >= 0
    );
  }

  /** The leaf or nearest ancestor that so much more would take past its maximum. */
  maxPassedBy(leaf: QueueAccount, more: ReadonlyVector): QueueAccount | undefined {
    for (let account: QueueAccount | undefined = leaf; account; account = account.parent) {
      const max = bindingMaxOf(account);
      if (max.some(Number.isFinite) && this.state.calculator.shortKind(more, this.usedBy(account), max) >= 0)
        return account;
    }
    return undefined;
  }

  /** Whether so much more would take the user of an ask past a `userMax`. Nobody is preempted to make room under that. */
  passesUserMax({ task }: StarvedAsk, more: ReadonlyVector): boolean {
    const measure = (account: UserAccount, kind: number): number => unitsAt(this.usedBy(account), kind);
    return task !== undefined && overUserMax(this.state, task.app, more, measure) !== undefined;
  }

  /**
   * The limit that blocks an ask, if any. A user's limit is computed from the real state, less its holds, and what the
   * leaf has gained here. Usage is that of the projection.
   */
  capOn({ leaf, task, copies, pastUserLimit, requirements: { shape } }: StarvedAsk): Cap | undefined {
    const account = this.maxPassedBy(
      leaf,
      shape.vector.map((units) => units * copies),
    );
    if (account) return { account };
    const user = task?.account;
    if (!user || pastUserLimit) return undefined;
    if (!this.userLimits.has(user))
      this.userLimits.set(
        user,
        withoutHoldsIn(leaf, () => userLimitsIn(this.state, leaf)?.(user.queueUser)),
      );
    const limit = this.userLimits.get(user);
    if (!limit) return undefined;
    const used = this.usedBy(user);
    if (compareToLimit(this.state, used, limit, leaf.partition) > 0 && !this.growsToAllow(user, used))
      return { user };
    if (copies === 1) return undefined;
    return withoutHoldsIn(leaf, () => {
      const more = sumOf([used, allButLast(task), user.used.map((units) => -units)]);
      return userLimitPassedWith(this.state, leaf, user.queueUser, more) && { user };
    });
  }

  /** Whether a user's limit will have grown to so much, with what the leaf has gained here. */
  private growsToAllow({ leaf, queueUser }: UserAccount, used: ReadonlyVector): boolean {
    const gained = this.changes.get(leaf)?.map((units) => Math.max(0, units));
    if (!gained?.some((units) => units > 0)) return false;
    const limit = withoutHoldsIn(leaf, () => grownUserLimitsIn(this.state, leaf, gained)(queueUser));
    return compareToLimit(this.state, used, limit, leaf.partition) <= 0;
  }

  private give(task: Task, node: Node, sign: 1 | -1): void {
    if (!task.record.onePerNode) return;
    const nodes = this.given.get(task) ?? new Set();
    if (sign > 0) this.given.set(task, nodes.add(node));
    else if (nodes.delete(node) && nodes.size === 0) this.given.delete(task);
  }

  private charge({ node, shape, binding, account, task }: Container, sign: 1 | -1): void {
    this.roomOf(node!).charge(shape, binding, sign);
    this.count(account!.leaf, account!, task.app, shape.vector, sign);
    add(this.leaving, account!.leaf, shape.vector, -sign);
    if (task === task.app.master) add(this.masterChanges, account!.leaf, shape.vector, sign);
  }

  private count(leaf: QueueAccount, user: UserAccount, app: App, vector: ReadonlyVector, sign: 1 | -1): void {
    this.countUp(leaf, vector, sign);
    add(this.changes, user, vector, sign);
    add(this.changes, app, vector, sign);
  }

  private countUp(leaf: QueueAccount, vector: ReadonlyVector, sign: 1 | -1): void {
    for (let account: QueueAccount | undefined = leaf; account; account = account.parent)
      add(this.changes, account, vector, sign);
  }
}

function add<Key>(sums: Map<Key, Vector>, key: Key, vector: ReadonlyVector, times: number): void {
  let sum = sums.get(key);
  if (!sum) sums.set(key, (sum = []));
  addTo(sum, vector, times);
}
