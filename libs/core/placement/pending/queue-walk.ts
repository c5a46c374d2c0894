import type { Hold, Node, QueueAccount, Task } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { nodesOf, runsOf } from '#core/cluster/runs';
import { type ReadonlyVector, type Vector, addTo, unitsAt } from '#core/resources/vector';
import { grantsOn, spotsToHold } from '../gangs';
import { withoutCountedHolds } from '../holds/counted-hold';
import { isWorthHolding } from '../holds/limit-holds';
import { bestToHold } from '../holds/node-to-hold';
import { AskOrder } from '../order';
import { type Requirements, hasRoom, isLargeEnough } from '../requirements';
import { isOverdrawn } from '../rules/budget';
import {
  type Allowance,
  allowanceOf,
  allowedGangSpots,
  allowedSpots,
  onAllowedCards,
  takenAt,
} from '../rules/card-limit';
import { hasTurnEnded, heldBy, isQueueExhausted, isUserExhausted, spareHoldOf } from '../rules/hold-swap';
import { isBelowShare, isStrict } from '../rules/holding';
import { wholeAskOf } from '../rules/limit-hold';
import { masterLimitOnPlacement } from '../rules/master-limit';
import { maxBelowAsk, overMax, overTotal, overfills } from '../rules/queue-max';
import { reachUnder } from '../rules/reach';
import { failedNodesOf, untriedFirst } from '../rules/retry-node';
import { gangLimitOf, overUserLimit, weighted } from '../rules/user-limit';
import { mayHoldUnderUserMax } from '../rules/user-max';
import { anyLimitHoldAgainst } from '../rules/user-max-hold';
import { type Spot, spotsOn, withoutHeldRoom } from '../spots';
import type { SchedulingStep } from '../step';
import { GangBounds } from './gang-bounds';
import type { PendingAskIndex } from './pending-ask-index';
import type { AskGroup, QueueAsks } from './queue-asks';

/**
 * What to do about an ask: take a step, or `pass` on to the next ask. The rest occur only under `atLimit: wait`:
 * `leave` goes on to the next queue; `withhold` does too, but keeps this leaf's unused room from later queues;
 * `stop` ends the walk, keeping the rest of the partition for this ask.
 */
type Verdict = SchedulingStep | 'pass' | 'leave' | 'withhold' | 'stop';

const gangsTriedUnbounded = 4;

const minus = (a: ReadonlyVector, b: ReadonlyVector, times = 1): Vector =>
  a.map((units, kind) => units - unitsAt(b, kind) * times);

/**
 * Walks the tree of queues depth first, in the order of queues and then of tasks, to the first ask that gets a
 * grant or a hold.
 */
export class QueueWalk {
  private readonly root: QueueAsks;
  private nowMs = 0;
  private askOrder: AskOrder | undefined;
  /** Made once this walk has tried a few gangs in vain. */
  private gangBounds: GangBounds | undefined;
  private gangsTried = 0;
  /** Asks that go on past a spent budget are left to a second pass, if the first has met any. */
  private overdrawn: 'none met' | 'met' | 'served' = 'none met';

  constructor(readonly askIndex: PendingAskIndex) {
    this.root = askIndex.root;
  }

  next(nowMs: number): SchedulingStep | undefined {
    const { askIndex, root } = this;
    if (askIndex.fits.empty) return undefined;
    this.nowMs = nowMs;
    this.askOrder = this.gangBounds = undefined;
    this.gangsTried = 0;
    askIndex.refresh(nowMs);
    const reach = askIndex.borrowing ? askIndex.partition.total : entitlementOf(root.account).max;
    const waitsWithin = askIndex.state.config.atLimit === 'wait' ? reach : undefined;
    this.overdrawn = 'none met';
    const found = this.visit(root, waitsWithin, []) ?? this.visitOverdrawn(waitsWithin);
    return found === 'stop' ? undefined : found;
  }

  private visitOverdrawn(reach: ReadonlyVector | undefined): SchedulingStep | 'stop' | undefined {
    if (this.overdrawn !== 'met') return undefined;
    this.overdrawn = 'served';
    return this.visit(this.root, reach, []);
  }

  /**
   * `reach` is what the queue could grow to, and is set only under `atLimit: wait`. Room that it withholds is added
   * to `kept`.
   */
  private visit(
    queueAsks: QueueAsks,
    reach: ReadonlyVector | undefined,
    kept: Vector,
  ): SchedulingStep | 'stop' | undefined {
    const { state, fits, borrowing } = this.askIndex;
    const { account } = queueAsks;
    if (reach && isQueueExhausted(state, account, reach)) return undefined;
    if (account.queue.settings.leaf) return this.visitLeaf(queueAsks, reach, kept);
    const children = queueAsks.children.items;
    const keptHere: Vector = reach ? [] : kept;
    for (let place = 0; place < children.length && fits.placeableGroups > 0;) {
      const child = children[place]!;
      const left = reach && !borrowing ? reachUnder(state, minus(reach, keptHere), child.account) : reach;
      const found = this.visit(child, left, keptHere);
      if (found) return found;
      if (children[place] === child) place++;
    }
    if (reach) addTo(kept, keptHere);
    return undefined;
  }

  private visitLeaf(
    queueAsks: QueueAsks,
    reach: ReadonlyVector | undefined,
    kept: Vector,
  ): SchedulingStep | 'stop' | undefined {
    const { fits } = this.askIndex;
    const groups = queueAsks.groups.items;
    for (let place = 0; place < groups.length && fits.placeableGroups > 0;) {
      const group = groups[place]!;
      const verdict = this.evaluate(group, reach);
      if (verdict === 'withhold') addTo(kept, this.withheldFor(group, reach!));
      if (verdict === 'withhold' || verdict === 'leave') return undefined;
      if (verdict !== 'pass') return verdict;
      if (groups[place] === group) place++;
    }
    return undefined;
  }

  /**
   * A leaf's unused room. A strict ask keeps only what it is short of, so that waiting for a GPU idles no memory, and
   * only until it may hold room, which unlike this gives way to a guarantee.
   * While its holds are paused it keeps nothing.
   */
  private withheldFor(group: AskGroup, reach: ReadonlyVector): ReadonlyVector {
    const { state, partition, root } = this.askIndex;
    if (root.overdue.has(group)) return [];
    const { task } = group.asks.first!;
    const left = minus(reach, group.queueAsks.account.used);
    const unused = state.calculator.greater(left, [], partition.total);
    if (!isStrict(state, task, this.nowMs)) return unused;
    if (this.nowMs < (task.noHoldUntilMs ?? 0)) return [];
    return unused.map((units, kind) => (unitsAt(task.shape.vector, kind) > left[kind]! ? units : 0));
  }

  private evaluate(group: AskGroup, reach: ReadonlyVector | undefined): Verdict {
    const { askIndex } = this;
    const { fit, queueAsks } = group;
    const { task } = group.asks.first!;
    const node = askIndex.fits.nodeFor(fit);
    // Under `atLimit: wait`, an ask with no node may still end its leaf's turn, so it is not parked.
    if (!node && (!reach || task.record.gang)) return this.park(group, fit.parked);
    if (askIndex.parkAtQuota(group, task)) return 'pass';
    if (this.overdrawn !== 'served' && isOverdrawn(task)) {
      this.overdrawn = 'met';
      return 'pass';
    }
    if (reach && this.canNeverStart(group, task, node)) return 'pass';
    if (askIndex.isBehindOwnTask(task)) return 'pass';
    if (masterLimitOnPlacement(askIndex.state, task)) return this.park(group, askIndex.atShare);

    // A task at a limit may still swap one of its counted holds for a grant on another node.
    const { state, partition } = askIndex;
    const { account } = queueAsks;
    const spare = task.holds.length > 0 ? spareHoldOf(task, account) : undefined;
    const passedLimit = this.passedUserLimit(queueAsks, task);
    if (passedLimit && (reach ? isUserExhausted(state, task.app, passedLimit) : !spare))
      // `isUserExhausted` reads the default partition, whose changes would not unpark a group in another one.
      return reach && partition.name !== '' ? 'pass' : this.park(group, queueAsks.atUserLimit);
    // Nothing is parked for this, since whom an ask may pass changes with every grant.
    if (state.limitHolds.size > 0 && anyLimitHoldAgainst(this.order(), task, askIndex.borrowing))
      return 'pass';
    if (task.record.gang) return passedLimit ? 'pass' : this.evaluateGang(group, task);
    if (reach && hasTurnEnded(state, task.app, account, reach, this.nowMs)) return 'leave';
    if (reach && this.isPast(reach, account, task, heldBy(task.app, partition)))
      return (!passedLimit && this.holdWhileWithholding(group, task, node)) || 'withhold';
    if (!node) return 'pass';
    const swapsHold =
      passedLimit !== undefined || (reach !== undefined && this.isPast(reach, account, task, []));
    if (!hasRoom(fit.requirements, node))
      return swapsHold ? 'pass' : this.evaluateHold(group, task, node, reach);
    if (swapsHold && !(spare && this.makesRoom(spare, account, reach, passedLimit))) return 'pass';
    // Free room elsewhere replaces the hold of a claim, and so spares that claim's victims.
    const claimed =
      swapsHold || task.holds.length === 0 ? undefined : task.holds.findLast(({ claim }) => claim);
    const hold =
      claimed ?? (swapsHold || task.holds.length >= task.pending ? (spare ?? task.holds.at(-1)) : undefined);
    const blocked = this.verdictAtMax(group, task, this.copiesOf(hold, account), reach, true);
    if (blocked) return blocked;
    // The hold that is swapped may count in another partition, and then frees nothing in this one.
    if (hold && overfills(state, partition, task.shape.vector, 1)) return 'pass';
    let spot = askIndex.fits.spotFor(fit, node);
    if (failedNodesOf(task).includes(spot.node.id)) {
      const nodes = untriedFirst(task, fit.nodesWithRoom(askIndex.fits.nodes()));
      spot = askIndex.fits.spotsFor(fit, task, spotsOn(fit.requirements, nodes, 1))[0]!;
    }
    const allowed = task.shape.most ? this.onAllowedCard(group, task, spot, hold) : spot;
    if (allowed) return { kind: 'grant', task, node: allowed.node, binding: allowed.binding, hold };
    return fit.phase.mayHold && !swapsHold ? this.evaluateHold(group, task, undefined, reach) : 'pass';
  }

  /** The chosen spot if the limits allow what the task takes there, and else the first on which they do. */
  private onAllowedCard(group: AskGroup, task: Task, chosen: Spot, hold: Hold | undefined): Spot | undefined {
    const { fit } = group;
    const find = (asked: Requirements): Spot[] =>
      asked === fit.requirements
        ? [chosen]
        : spotsOn(asked, untriedFirst(task, fit.nodesWithRoom(this.askIndex.fits.nodes())), 1);
    return withoutCountedHolds(hold ? [hold] : [], () =>
      allowedSpots(fit.requirements, this.allowance(group, task), find),
    )[0];
  }

  /** Where the placement policy puts a gang, unless the limits forbid the cards that it chooses. */
  private spotsByPolicy(group: AskGroup, task: Task, firstFit: Spot[]): Spot[] {
    const spots = this.askIndex.fits.spotsFor(group.fit, task, firstFit);
    return !task.shape.most || this.allowance(group, task)(takenAt(task.shape, spots)) ? spots : firstFit;
  }

  private allowance({ queueAsks }: AskGroup, task: Task): Allowance {
    const { state, borrowing } = this.askIndex;
    const beside = task.holds.some(({ claim }) => claim) ? 'containers' : 'all';
    return allowanceOf(state, task, queueAsks.account, borrowing ? 'borrowed' : beside);
  }

  private allowanceToHold({ queueAsks }: AskGroup, task: Task): Allowance {
    const { state, borrowing } = this.askIndex;
    return (more) =>
      (borrowing || !overMax(state, queueAsks.account, more)) && mayHoldUnderUserMax(state, task, more);
  }

  /** Such an ask must not end its leaf's turn. YARN knows only whether some node of the cluster is large enough. */
  private canNeverStart({ fit, queueAsks }: AskGroup, task: Task, node: Node | undefined): boolean {
    const { state, fits, partition, borrowing } = this.askIndex;
    if (!node && fit.isUnsatisfiable(partition)) return true;
    if (!isStrict(state, task, this.nowMs)) return false;
    return (
      (!node && !fits.isPossible(fit)) ||
      (!borrowing && maxBelowAsk(state, queueAsks.account, task.shape.vector, 1) !== undefined)
    );
  }

  /**
   * Withholding lasts only while an ask is first, and the asks behind it move up as their work ends. So one that has
   * waited long enough takes a hold as well.
   */
  private holdWhileWithholding(
    group: AskGroup,
    task: Task,
    node: Node | undefined,
  ): SchedulingStep | undefined {
    const { state, fits, root } = this.askIndex;
    if (!root.overdue.has(group)) return undefined;
    const over = overMax(state, group.queueAsks.account, task.shape.vector);
    if (!over) {
      const verdict =
        node && !hasRoom(group.fit.requirements, node) && this.evaluateHold(group, task, node, undefined);
      return typeof verdict === 'object' ? verdict : undefined;
    }
    const isHeld = task.limitHolds?.some(({ account, limit }) => account === over.account && limit === 'max');
    const isContested = (): boolean =>
      [...fits.inUse()].some(
        ({ requirements }) => unitsAt(requirements.shape.vector, over.kind) < task.shape.vector[over.kind]!,
      );
    const limited = { task, account: over.account, limit: 'max' } as const;
    return !isHeld && task.holds.length === 0 && isContested() && isWorthHolding(this.askIndex, limited)
      ? { kind: 'hold-limit', ...limited, resource: over.kind }
      : undefined;
  }

  private order(): AskOrder {
    return (this.askOrder ??= new AskOrder(this.askIndex.state, this.askIndex.partition, this.nowMs));
  }

  private evaluateHold(
    group: AskGroup,
    task: Task,
    nearest: Node | undefined,
    reach: ReadonlyVector | undefined,
  ): Verdict {
    const { state, fits } = this.askIndex;
    const { belowShareOnly, counted } = state.config.holds;
    if (belowShareOnly && !isBelowShare(state, task.app, group.queueAsks.account)) return 'pass';
    // A hold that would count past the partition's total is placed uncounted, once its ask is strict.
    const takes = counted && !isStrict(state, task, this.nowMs);
    const blocked = this.verdictAtMax(group, task, 1, reach, takes);
    if (blocked) return blocked;
    // `verdictAtMax` ignores the task's own claims, which a grant replaces. A new hold would add to them, and be
    // ended at once.
    const allows = this.allowanceToHold(group, task);
    const asked = allows(task.shape.vector) && onAllowedCards(group.fit.requirements, 1, allows);
    if (!asked) return 'pass';
    // The cards that it may have can all be taken though others are free. Then there is no `nearest` node to hold.
    const suits = (one: Node): boolean =>
      one.holds.length === 0 &&
      isLargeEnough(asked, one) &&
      !hasRoom(asked, one) &&
      group.fit.isWithinRange(one);
    const near = nearest ? group.fit.nodesToHold(fits.nodes(), nearest) : [];
    const node = task.shape.most
      ? (bestToHold(task, asked, [...near].filter(suits)) ??
        bestToHold(task, asked, fits.nodes().nodes.filter(suits)))
      : bestToHold(task, asked, near);
    return node
      ? { kind: 'hold', task, spots: [{ node, binding: node.room.bindWhenFree(asked.shape) }] }
      : 'pass';
  }

  /** A gang keeps room only by its holds. It never ends its leaf's turn, even under `atLimit: wait`. */
  private evaluateGang(group: AskGroup, task: Task): Verdict {
    const { state, fits, partition } = this.askIndex;
    const { fit } = group;
    const { holds, pending } = task;
    if (fits.isOversized(fit, task)) return this.park(group, this.askIndex.oversized);
    const blocked = this.verdictAtMax(group, task, pending, undefined, false);
    if (blocked) return blocked;
    if (gangLimitOf(state, task, group.queueAsks.account)) return 'pass';
    if (++this.gangsTried > gangsTriedUnbounded) this.gangBounds ??= new GangBounds(fits.nodes().nodes);
    if (this.gangBounds?.mayStart(fit.requirements, task) === false) return this.holdForGang(group, task);
    // A gang that may borrow can hold nodes in another partition, whose limits have not been checked here.
    const held = nodesOf(holds).filter((node) => node.partition === partition);
    const nodes = [...held, ...fit.nodesWithRoom(fits.nodes())];
    const spots = withoutHeldRoom(runsOf(holds), () =>
      allowedGangSpots(
        fit.requirements,
        this.allowance(group, task),
        [...untriedFirst(task, nodes)],
        pending,
      ),
    );
    if (spots.length === pending)
      return overTotal(state, this.root.account, task.shape.vector, pending)
        ? 'pass'
        : grantsOn(task, this.spotsByPolicy(group, task, spots));
    return this.holdForGang(group, task);
  }

  private holdForGang(group: AskGroup, task: Task): Verdict {
    const { askIndex, gangBounds } = this;
    const { fit } = group;
    if (
      !fit.phase.mayHold ||
      gangBounds?.mayHold(fit.requirements, task) === false ||
      !askIndex.mayHoldGang(task) ||
      !mayHoldUnderUserMax(askIndex.state, task, wholeAskOf(task))
    )
      return this.park(group, askIndex.atShare);
    const inRange = [...fit.inRange(askIndex.fits.nodes())];
    const spots = allowedSpots(fit.requirements, this.allowanceToHold(group, task), (asked) =>
      spotsToHold(task, asked, inRange),
    );
    return spots.length === task.pending ? { kind: 'hold', task, spots } : this.park(group, askIndex.atShare);
  }

  /**
   * The verdict if a queue's maximum or the partition's total blocks the ask. Room borrowed in a shared partition
   * is exempt from maxima.
   */
  private verdictAtMax(
    group: AskGroup,
    { shape, holds }: Task,
    copies: number,
    reach: ReadonlyVector | undefined,
    takes: boolean,
  ): Verdict | undefined {
    const { state, borrowing } = this.askIndex;
    const beside = holds.some(({ claim }) => claim) && copies > 0 ? 'containers' : 'all';
    const over = borrowing
      ? undefined
      : overMax(state, group.queueAsks.account, shape.vector, copies, beside);
    if (over && reach) return 'withhold';
    if (over) {
      let queueAsks = group.queueAsks;
      while (queueAsks.account !== over.account) queueAsks = queueAsks.parent!;
      return this.park(group, queueAsks.atMax);
    }
    if (!takes || !overTotal(state, this.root.account, shape.vector, copies)) return undefined;
    return reach ? 'stop' : 'pass';
  }

  /** How many containers a grant adds to its leaf's usage: none if it replaces a hold that already counts there. */
  private copiesOf(hold: Hold | undefined, leaf: QueueAccount): number {
    return hold?.counted && (hold.account.leaf === leaf || this.askIndex.borrowing) ? 0 : 1;
  }

  private park(group: AskGroup, place: Set<AskGroup>): 'pass' {
    this.askIndex.park(group, place);
    return 'pass';
  }

  private isPast(
    reach: ReadonlyVector,
    { used }: QueueAccount,
    { shape }: Task,
    held: ReadonlyVector,
  ): boolean {
    return this.askIndex.state.calculator.shortKind(shape.vector, minus(used, held), reach) >= 0;
  }

  /** The limit of the task's user, if the user is over it. */
  private passedUserLimit(queueAsks: QueueAsks, { app }: Task): ReadonlyVector | undefined {
    if (!queueAsks.account.queue.settings.userLimit) return undefined;
    const { state } = this.askIndex;
    const limit = weighted(state, this.askIndex.userLimitIn(queueAsks), app.queueUser!);
    return overUserLimit(state, queueAsks.account, app.queueUser!, limit) ? limit : undefined;
  }

  /** Whether giving up a hold lets its task's next container fit the leaf, and brings its user under the limit. */
  private makesRoom(
    { task, shape }: Hold,
    leaf: QueueAccount,
    reach: ReadonlyVector | undefined,
    userLimit: ReadonlyVector | undefined,
  ): boolean {
    if (reach && this.isPast(reach, leaf, task, shape.vector)) return false;
    return (
      !userLimit ||
      this.askIndex.state.calculator.shortKind(
        minus(leaf.users.get(task.app.user)!.used, shape.vector),
        [],
        userLimit,
      ) < 0
    );
  }
}
