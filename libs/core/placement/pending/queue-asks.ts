import type { QueueAccount, Task } from '#core/cluster/entities';
import { Heap, type HeapItem } from '#core/collections/heap';
import { type Rank, precedes } from '#core/collections/rank';
import { RankedList } from '#core/collections/ranked-list';
import type { ReadonlyVector } from '#core/resources/vector';
import type { FitClass } from './fit-class';

export interface PendingAsk extends HeapItem {
  readonly task: Task;
  readonly group: AskGroup;
  rank: Rank;
}

/**
 * Asks of one leaf that are so alike that whatever blocks the first blocks them all. A walk looks only at the
 * first.
 */
export interface AskGroup {
  readonly key: string;
  readonly queueAsks: QueueAsks;
  readonly fit: FitClass;
  readonly asks: Heap<PendingAsk>;
  active: boolean;
  parkedIn: Set<AskGroup> | undefined;
}

export function newGroup(key: string, queueAsks: QueueAsks, fit: FitClass): AskGroup {
  const asks = new Heap<PendingAsk>((a, b) => precedes(a.rank, b.rank));
  return { key, queueAsks, fit, asks, active: false, parkedIn: undefined };
}

/**
 * The active groups or child queues of one queue in one partition, in the order of service. A queue with none is
 * left out of its parent's list.
 */
export class QueueAsks {
  rank: Rank = [];
  active = false;
  /** Whether its rank must be worked out again. */
  dirty = false;
  readonly children = new RankedList<QueueAsks>((queueAsks) => queueAsks.rank);
  readonly groups = new RankedList<AskGroup>((group) => group.asks.first!.rank);
  readonly groupsByKey = new Map<string, AskGroup>();
  /** Parked groups, in or under this queue, that its maximum blocks. */
  readonly atMax = new Set<AskGroup>();
  /** Parked groups that a user limit blocks. `userLimit` caches that limit for a user of weight 1. */
  readonly atUserLimit = new Set<AskGroup>();
  userLimit: ReadonlyVector | undefined;
  /** The groups in or under this queue, parked or not, that have waited long enough to hold room under a limit. */
  readonly overdue = new Set<AskGroup>();

  constructor(
    readonly account: QueueAccount,
    readonly parent: QueueAsks | undefined,
  ) {}

  add(group: AskGroup): void {
    this.groups.add(group);
    this.activate();
  }

  remove(group: AskGroup): void {
    this.groups.remove(group);
    this.deactivate();
  }

  /** Call after its `rank` has changed. */
  reposition(): void {
    if (this.active) this.parent?.children.move(this);
  }

  private activate(): void {
    if (this.active || !this.parent) return;
    this.active = true;
    this.parent.children.add(this);
    this.parent.activate();
  }

  private deactivate(): void {
    if (this.groups.items.length + this.children.items.length > 0 || !this.parent) return;
    this.active = false;
    this.parent.children.remove(this);
    this.parent.deactivate();
  }
}
