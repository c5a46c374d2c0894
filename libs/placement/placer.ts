import type { Cluster, Container, Node, Partition, Task, UserAccount, Watcher } from '#lib/cluster';
import { Board, type Placement } from './board';
import { isAsking } from './check';
import type { Ask } from './lanes';

export type { Placement };

/**
 * Says which ask goes next, and where. It is only an index: the answer follows from the state's facts,
 * however they came about. Add it to the state's watchers.
 */
export class Placer implements Watcher {
  /** In the order of their partitions' names. */
  private boards = new Map<Partition, Board>();
  private readonly asks = new Map<Task, { ask: Ask; board: Board }>();
  private stale = true;

  constructor(private readonly state: Cluster) {}

  next(): Placement | undefined {
    if (this.stale) this.rebuild();
    for (const board of this.boards.values()) {
      const placement = board.nextAsk();
      if (placement) return placement;
    }
    return undefined;
  }

  configured(): void {
    this.stale = true;
  }

  nodeChanged(node: Node, partition: Partition): void {
    this.boards.get(partition)?.nodeChanged(node);
  }

  charged(_container: Container, node: Node, { leaf }: UserAccount, sign: 1 | -1): void {
    if (!this.stale) this.boards.get(leaf.partition)?.charged(node, leaf, sign);
  }

  taskChanged(task: Task): void {
    if (this.stale) return;
    const [entry, asking] = [this.asks.get(task), isAsking(task)];
    if (entry) {
      if (asking && entry.ask.setAt === task.setAt) return;
      entry.board.remove(entry.ask);
      this.asks.delete(task);
    }
    if (!asking) return;
    const board = this.boardOf(task.account!.leaf.partition);
    this.asks.set(task, { ask: board.add(task), board });
  }

  private rebuild(): void {
    this.stale = false;
    this.boards.clear();
    this.asks.clear();
    for (const app of this.state.apps.values()) {
      if (app.pending > 0) for (const task of app.tasks) this.taskChanged(task);
    }
  }

  private boardOf(partition: Partition): Board {
    let board = this.boards.get(partition);
    if (!board) {
      board = new Board(this.state, partition);
      const kept = [...this.boards.set(partition, board)].filter(([{ references }]) => references > 0);
      this.boards = new Map(kept.sort(([a], [b]) => (a.name < b.name ? -1 : 1)));
    }
    return board;
  }
}
