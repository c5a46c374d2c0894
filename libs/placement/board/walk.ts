import type { Account, Hold, Node, Task } from '#lib/cluster';
import { type ReadonlyVector, type Vector, addTo, unitsAt } from '#lib/resources';
import { hasRoom } from '../requirements';
import { isBelowShare } from '../rules/holding';
import { barToPlacement } from '../rules/master-limit';
import { overMax, overTotal } from '../rules/queue-max';
import { reachUnder } from '../rules/reach';
import { overUserLimit, weighted } from '../rules/user-limit';
import type { Step } from '../step';
import type { Board } from './board';
import type { Group, Lane } from './lanes';

/**
 * `pass`: try what comes next. `leave`: the leaf's turn is over. `withhold`: and its room is kept from the
 * queues after it. `stop`: what is left of the partition is kept for this ask.
 */
type Verdict = Step | 'pass' | 'leave' | 'withhold' | 'stop';

const minus = (a: ReadonlyVector, b: ReadonlyVector, times = 1): Vector =>
  a.map((units, kind) => units - unitsAt(b, kind) * times);

/** Goes down a board's tree, in the order of queues and then of tasks, to the first ask that gets something. */
export class Walk {
  private readonly root: Lane;

  constructor(readonly board: Board) {
    this.root = board.root;
  }

  next(nowMs: number): Step | undefined {
    const { board, root } = this;
    if (board.fits.empty) return undefined;
    board.refresh(nowMs);
    const reach = board.borrowing ? board.partition.total : root.account.max;
    const found = this.visit(root, board.state.config.atLimit === 'wait' ? reach : undefined, []);
    return found === 'stop' ? undefined : found;
  }

  /** `reach` is what the queue could grow to, where limits are waited at. Room that it keeps goes to `kept`. */
  private visit(lane: Lane, reach: ReadonlyVector | undefined, kept: Vector): Step | 'stop' | undefined {
    const { state, fits, borrowing } = this.board;
    const { account } = lane;
    if (reach && this.isAt(reach, account, account.countedHolds)) return undefined;
    if (account.queue.settings.leaf) return this.visitLeaf(lane, reach, kept);
    const children = lane.children.items;
    const keptHere: Vector = reach ? [] : kept;
    for (let place = 0; place < children.length && fits.hopeful > 0;) {
      const child = children[place]!;
      const left = reach && !borrowing ? reachUnder(state, minus(reach, keptHere), child.account) : reach;
      const found = this.visit(child, left, keptHere);
      if (found) return found;
      if (children[place] === child) place++;
    }
    if (reach) addTo(kept, keptHere);
    return undefined;
  }

  private visitLeaf(lane: Lane, reach: ReadonlyVector | undefined, kept: Vector): Step | 'stop' | undefined {
    const { state, fits, partition } = this.board;
    const groups = lane.groups.items;
    for (let place = 0; place < groups.length && fits.hopeful > 0;) {
      const group = groups[place]!;
      const verdict = this.judge(group, reach);
      if (verdict === 'withhold')
        addTo(kept, state.measure.greater(minus(reach!, lane.account.used), [], partition.total));
      if (verdict === 'withhold' || verdict === 'leave') return undefined;
      if (verdict !== 'pass') return verdict;
      if (groups[place] === group) place++;
    }
    return undefined;
  }

  private judge(group: Group, reach: ReadonlyVector | undefined): Verdict {
    const { board } = this;
    const { fit, lane } = group;
    const { task } = group.asks.first!;
    const node = board.fits.nodeFor(fit);
    // Where limits are waited at, an ask with no node may still end its leaf's turn.
    if (!node && !reach) return this.park(group, fit.parked);
    if (this.isBehindAnother(task)) return 'pass';
    if (barToPlacement(board.state, task)) return this.park(group, board.atShare);

    // A task at a limit may still trade a hold that counts for room on another node.
    const spare =
      task.holds.length > 0
        ? task.holds.findLast((hold) => hold.counted && hold.account.leaf === lane.account)
        : undefined;
    let trades = this.isOverUserLimit(lane, task);
    if (trades && (!spare || this.isOverUserLimit(lane, task, spare)))
      return this.park(group, lane.atUserLimit);
    if (reach) {
      const held = spare ? task.shape.vector.map((units) => units * task.holds.length) : [];
      if (this.isAt(reach, lane.account, held)) return 'leave';
      if (this.isPast(reach, lane.account, task, held)) return 'withhold';
      trades ||= this.isPast(reach, lane.account, task, []);
    }
    if (!node) return 'pass';
    if (!hasRoom(fit.requirements, node)) return trades ? 'pass' : this.judgeHold(group, task, node, reach);
    if (trades && reach && this.isPast(reach, lane.account, task, spare!.shape.vector)) return 'pass';
    const hold = trades || task.holds.length >= task.pending ? (spare ?? task.holds.at(-1)) : undefined;
    return (
      this.barOf(group, task, hold === spare && spare ? 0 : 1, reach, true) ?? {
        kind: 'grant',
        task,
        node,
        hold,
      }
    );
  }

  private judgeHold(group: Group, task: Task, node: Node, reach: ReadonlyVector | undefined): Verdict {
    const { state } = this.board;
    const { belowShareOnly, counted } = state.config.holds;
    if (belowShareOnly && !isBelowShare(state, task.app, group.lane.account)) return 'pass';
    return this.barOf(group, task, 1, reach, counted) ?? { kind: 'hold', task, node };
  }

  /** The maxima are hard. Borrowed room lies outside them. */
  private barOf(
    group: Group,
    { shape }: Task,
    copies: number,
    reach: ReadonlyVector | undefined,
    takes: boolean,
  ): Verdict | undefined {
    const { state, borrowing } = this.board;
    const over = borrowing ? undefined : overMax(state, group.lane.account, shape.vector, copies);
    if (over && reach) return 'withhold';
    if (over) {
      let lane = group.lane;
      while (lane.account !== over.account) lane = lane.parent!;
      return this.park(group, lane.atMax);
    }
    if (!takes || !overTotal(state, this.root.account, shape.vector, copies)) return undefined;
    return reach ? 'stop' : 'pass';
  }

  private park(group: Group, place: Set<Group>): 'pass' {
    this.board.park(group, place);
    return 'pass';
  }

  private isAt(reach: ReadonlyVector, { used, partition }: Account, held: ReadonlyVector): boolean {
    return this.board.state.measure.compare(minus(used, held), reach, partition.total) >= 0;
  }

  private isPast(reach: ReadonlyVector, { used }: Account, { shape }: Task, held: ReadonlyVector): boolean {
    return this.board.state.measure.shortKind(shape.vector, minus(used, held), reach) >= 0;
  }

  private isOverUserLimit(lane: Lane, { app }: Task, givenUp?: Hold): boolean {
    if (!lane.account.queue.settings.userLimit) return false;
    const { state } = this.board;
    const limit = weighted(state, this.board.userLimitIn(lane), app.member!);
    return overUserLimit(state, lane.account, app.member!, limit, givenUp?.shape.vector);
  }

  private isBehindAnother({ app, ordinal }: Task): boolean {
    const { state, asks, fits } = this.board;
    const { taskOrder } = state.config;
    if (taskOrder === 'any' || ordinal === 0) return false;
    return app.tasks.slice(0, ordinal).some((earlier) => {
      const group = asks.get(earlier)?.group;
      if (!group || taskOrder === 'strict') return group !== undefined;
      return fits.isPossible(group.fit) && !overMax(state, group.lane.account, earlier.shape.vector);
    });
  }
}
