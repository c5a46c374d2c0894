import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Partition, QueueAccount, Task } from '#core/cluster/entities';
import { type Rank, precedes } from '#core/collections/rank';
import { type ReadonlyVector, leftOf, unitsAt } from '#core/resources/vector';
import { copiesOf } from './gangs';
import { taskRank } from './rules/app-order';
import { isOverdrawn } from './rules/budget';
import { hasScarce } from './rules/guarantee';
import { isStrict } from './rules/holding';
import { loadOf, queueRank, standingOf } from './rules/queue-order';

const usedByContainers = ({ used, countedHolds }: QueueAccount): ReadonlyVector => leftOf(used, countedHolds);

/** Whether an ask needs less than another of anything, so that a stream of such asks could starve the other. */
export function isSmaller(ask: Task, other: Task): boolean {
  return (
    copiesOf(ask) < copiesOf(other) ||
    other.shape.vector.some((units, kind) => unitsAt(ask.shape.vector, kind) < units)
  );
}

/**
 * The one order of a partition's asks: down the tree by each parent's `queueOrder`, and then by the leaf's `order`.
 * Asks that go on past a spent budget come after all others.
 * `QueueWalk` visits asks by the same ranks. Holds, gangs and preemption ask here who goes first.
 *
 * It caches ranks, so make a new one after any change of state.
 */
export class AskOrder {
  private readonly queueRanks = new Map<QueueAccount, Rank>();
  private readonly taskRanks = new Map<Task, Rank>();

  /** Held room is left out of `usedOf`: a hold must not cost an ask the place that it was given for. */
  constructor(
    readonly state: Cluster,
    readonly partition: Partition,
    readonly nowMs: number,
    private readonly usedOf: (account: QueueAccount) => ReadonlyVector = usedByContainers,
  ) {}

  comesBefore(ask: Task, other: Task): boolean {
    if (this.isGuest(ask) !== this.isGuest(other)) return this.isGuest(other);
    if (isOverdrawn(ask) !== isOverdrawn(other)) return isOverdrawn(other);
    const [leaf, otherLeaf] = [this.leafOf(ask), this.leafOf(other)];
    return leaf === otherLeaf
      ? precedes(this.rankOfTask(ask), this.rankOfTask(other))
      : this.leafComesBefore(leaf, otherLeaf);
  }

  /** For `sort`. */
  readonly compare = (ask: Task, other: Task): number => (this.comesBefore(ask, other) ? -1 : 1);

  leafComesBefore(leaf: QueueAccount, other: QueueAccount): boolean {
    const [branch, otherBranch] = branchesOf(leaf, other);
    return precedes(this.rankOfQueue(branch), this.rankOfQueue(otherBranch));
  }

  /**
   * Whether an ask comes first for a lasting reason: its priority or age in a `fifo` leaf, its queue's priority, or a
   * guarantee that its queue is owed. A place that follows only from lower use is lost again with the next grant.
   */
  outranks(ask: Task, other: Task): boolean {
    if (!this.comesBefore(ask, other)) return false;
    if (this.isGuest(other) !== this.isGuest(ask) || isOverdrawn(other) !== isOverdrawn(ask))
      return isStrict(this.state, ask, this.nowMs);
    const isUrgent = ask.app.priority > other.app.priority;
    const isStrictNow = isStrict(this.state, ask, this.nowMs);
    const [leaf, otherLeaf] = [this.leafOf(ask), this.leafOf(other)];
    if (leaf === otherLeaf) {
      const { order, written } = leaf.queue.settings;
      return order === 'fifo' && (isUrgent || (isStrictNow && !written.halfLife));
    }
    // Both are past their budgets, so neither is owed anything.
    if (isOverdrawn(ask)) return false;
    const [load, otherLoad] = [this.loadOf(leaf), this.loadAgainst(other, otherLeaf)];
    if (!isStrictNow) return isUrgent && load < 1 && otherLoad >= 1;
    return (load < 1 && otherLoad >= 1) || hasHigherPriority(...branchesOf(leaf, otherLeaf));
  }

  /**
   * Whether an ask may take room that is kept for another. A holder had its turn when it got its hold, and keeps it
   * against smaller asks whose use has fallen since: collecting room is what lowers their use.
   */
  mayPass(ask: Task, holder: Task): boolean {
    if (!this.comesBefore(ask, holder)) return false;
    return this.outranks(ask, holder) || (isStrict(this.state, ask, this.nowMs) && !isSmaller(ask, holder));
  }

  leafOf({ app }: Task): QueueAccount {
    return accountOf(this.partition, app.queue!);
  }

  /** A task of the default partition, to which this one lends what its own asks leave. */
  private isGuest({ account }: Task): boolean {
    return account!.leaf.partition !== this.partition;
  }

  private loadOf(leaf: QueueAccount): number {
    return standingOf(this.state, leaf, this.usedOf(leaf));
  }

  /** An ask without GPUs does not count as a borrower because others in its leaf wait to borrow some. */
  private loadAgainst({ shape }: Task, leaf: QueueAccount): number {
    const standing = this.loadOf(leaf);
    if (standing < 1 || hasScarce(this.state, shape.vector)) return standing;
    return loadOf(this.state, leaf, this.usedOf(leaf));
  }

  private rankOfQueue(account: QueueAccount): Rank {
    let rank = this.queueRanks.get(account);
    if (!rank)
      this.queueRanks.set(account, (rank = queueRank(this.state, account, this.nowMs, this.usedOf(account))));
    return rank;
  }

  private rankOfTask(task: Task): Rank {
    let rank = this.taskRanks.get(task);
    if (!rank) this.taskRanks.set(task, (rank = taskRank(this.state, task, this.leafOf(task), this.nowMs)));
    return rank;
  }
}

function depthOf(account: QueueAccount): number {
  return account.parent ? 1 + depthOf(account.parent) : 0;
}

/** The siblings under which two different leaves lie. */
function branchesOf(leaf: QueueAccount, other: QueueAccount): [QueueAccount, QueueAccount] {
  let [branch, otherBranch] = [leaf, other];
  for (let deeper = depthOf(leaf) - depthOf(other); deeper !== 0; deeper -= Math.sign(deeper)) {
    if (deeper > 0) branch = branch.parent!;
    else otherBranch = otherBranch.parent!;
  }
  while (branch.parent !== otherBranch.parent) [branch, otherBranch] = [branch.parent!, otherBranch.parent!];
  return [branch, otherBranch];
}

function hasHigherPriority({ queue }: QueueAccount, { queue: sibling }: QueueAccount): boolean {
  return (
    queue.parent!.settings.queueOrder === 'priority' &&
    (queue.settings.written.priority ?? 0) > (sibling.settings.written.priority ?? 0)
  );
}
