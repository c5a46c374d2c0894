import {
  type Account,
  Calendar,
  type Cluster,
  type Hold,
  type Node,
  type Task,
  accountOf,
  countUsed,
  entitle,
} from '#lib/cluster';
import type { HoldEnding } from '#lib/contracts';
import { leftOf } from '#lib/resources';
import type { Board } from './board/board';
import { isAsking, limitOn } from './check';
import { hasRoom, requirementsOf } from './requirements';
import { barToPlacement } from './rules/master-limit';
import { overMax, overTotal } from './rules/queue-max';
import { loadOf, precedes } from './rules/queue-order';
import type { Grant, Step } from './step';

/** Looks at a node as it would be without some of its holds. */
export function withoutHolds<Result>(holds: Hold[], look: () => Result): Result {
  for (const { node, shape, binding } of holds) node.room.charge(shape, binding, -1);
  const result = look();
  for (const { node, shape, binding } of holds) node.room.charge(shape, binding, 1);
  return result;
}

/** Sees holds to their end: met once their node has the room, or given up. */
export class HoldKeeper {
  /** Holds whose node has gained room since they were last looked at, oldest first. */
  private readonly hopeful = new Calendar<Hold>();

  constructor(
    private readonly state: Cluster,
    private readonly offered: (node: Node) => boolean,
  ) {
    for (const { node } of state.holds.values()) this.roomGained(node);
  }

  roomGained({ holds }: Node): void {
    for (const hold of holds) this.hopeful.set(hold, 0, [hold.seq, 0]);
  }

  /** The oldest hold that can now be met. Those behind it on its node do not count against it. */
  nextMet(): Step | undefined {
    for (let hold = this.hopeful.first; hold; hold = this.hopeful.first) {
      const { task, node, seq } = hold;
      const fits = (): boolean => hasRoom(requirementsOf(this.state, task), node);
      if (
        this.state.holds.has(seq) &&
        this.offered(node) &&
        withoutHolds(node.holds.slice(node.holds.indexOf(hold)), fits)
      ) {
        if (this.isBarred(hold) || this.wouldOverfill(hold))
          return { kind: 'end-holds', endings: [{ hold, reason: 'barred' }] };
        return { kind: 'grant', task, node, hold };
      }
      this.hopeful.remove(hold);
    }
    return undefined;
  }

  stallsAtMs({ gainedAtMs }: Hold): number {
    return gainedAtMs + this.state.config.holds.lapse * 1000;
  }

  /** The holds whose ask may no longer run, or that have gained no room for too long. */
  nextLapsed(nowMs: number): Step | undefined {
    const endings: { hold: Hold; reason: HoldEnding }[] = [];
    for (const hold of this.state.holds.values()) {
      if (!this.offered(hold.node)) continue;
      if (this.stallsAtMs(hold) <= nowMs) endings.push({ hold, reason: 'stalled' });
      // Ending one that counts may bring the others back under their limit.
      else if (this.isBarred(hold) && endings.push({ hold, reason: 'barred' }) && hold.counted) break;
    }
    return endings.length > 0 ? { kind: 'end-holds', endings } : undefined;
  }

  /** The ask of highest priority that would fit where one of lower priority holds a node. */
  nextYielded(board: Board): Grant | undefined {
    const holds = [...this.state.holds.values()].filter(
      ({ node }) => node.partition === board.partition && this.offered(node),
    );
    const lowest = holds.reduce((least, { task }) => Math.min(least, task.app.priority), Infinity);
    const asks = [...board.fits.inUse()]
      .flatMap(({ groups }) => [...groups].map((group) => group.asks.first!))
      .filter(({ task }) => task.app.priority > lowest && task.holds.length === 0)
      .map((ask) => ({ ...ask, rank: [-ask.task.app.priority, ask.task.app.seq, ask.task.ordinal] }))
      .sort((a, b) => (precedes(a.rank, b.rank) ? -1 : 1));
    for (const { task, group } of asks) {
      const { fit, lane } = group;
      const hold = holds.find(
        (held) =>
          held.task.app.priority < task.app.priority &&
          withoutHolds([held], () => hasRoom(fit.requirements, held.node)) &&
          fit.isWithinRange(held.node) &&
          this.mayTake(task, lane.account, held, board.root.account),
      );
      if (hold) return { kind: 'grant', task, node: hold.node, yielding: hold };
    }
    return undefined;
  }

  /** A priority does not outweigh another queue's guarantee, nor the taker's own limits. */
  private mayTake(task: Task, leaf: Account, hold: Hold, root: Account): boolean {
    const { state } = this;
    const holder = hold.account.leaf;
    return uncounting(hold, () => {
      if (holder !== leaf && holder.capacity > 0 && loadOf(state, holder) < 1 && loadOf(state, leaf) >= 1)
        return false;
      return !limitOn(state, task, leaf) && !overTotal(state, root, task.shape.vector);
    });
  }

  /** A node that shrank may use more than it has, and so the room that another has free. */
  private wouldOverfill({ node: { partition }, shape }: Hold): boolean {
    const { used, countedHolds } = accountOf(partition, this.state.root);
    return this.state.measure.shortKind(shape.vector, leftOf(used, countedHolds), partition.total) >= 0;
  }

  /** A hold that counts has passed the user's limit once, and is within the maxima unless they have fallen. */
  private isBarred({ task, counted, account: { leaf }, shape }: Hold): boolean {
    const { state } = this;
    if (!isAsking(task)) return true;
    const borrowed = leaf !== task.account!.leaf;
    if (borrowed && !state.config.sharedPartitions.includes(leaf.partition.name)) return true;
    if (!counted) return limitOn(state, task, leaf) !== undefined;
    entitle(state, leaf.partition);
    return (
      barToPlacement(state, task) !== undefined ||
      (!borrowed && overMax(state, leaf, shape.vector, 0) !== undefined)
    );
  }
}

function uncounting<Result>({ counted, account, shape }: Hold, look: () => Result): Result {
  if (!counted) return look();
  countUsed(account, shape.vector, -1);
  const result = look();
  countUsed(account, shape.vector, 1);
  return result;
}
