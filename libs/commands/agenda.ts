import {
  type Cluster,
  type Container,
  type Draft,
  Heap,
  type HeapItem,
  type Task,
  type Watcher,
} from '#lib/cluster';
import type { Diagnosis } from '#lib/placement';
import { endAppIfDone } from './end-app';
import { stopContainer } from './end-container';

interface Entry<Item> extends HeapItem {
  item: Item;
  atMs: number;
  /** Breaks ties by position in the log. */
  rank: [number, number];
}

function precedes<Item>(a: Entry<Item>, b: Entry<Item>): boolean {
  return (a.atMs - b.atMs || a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1]) < 0;
}

class Calendar<Item> {
  private readonly heap = new Heap<Entry<Item>>(precedes);
  private readonly entries = new Map<Item, Entry<Item>>();

  get nextAtMs(): number {
    return this.heap.first?.atMs ?? Infinity;
  }

  has(item: Item): boolean {
    return this.entries.has(item);
  }

  add(item: Item, atMs: number, rank: [number, number]): void {
    const entry = { item, atMs, rank, heapPlace: -1 };
    this.entries.set(item, entry);
    this.heap.put(entry);
  }

  remove(item: Item): void {
    const entry = this.entries.get(item);
    if (!entry) return;
    this.entries.delete(item);
    this.heap.remove(entry);
  }

  takeDue(nowMs: number): Item | undefined {
    const item = this.nextAtMs <= nowMs ? this.heap.first?.item : undefined;
    if (item !== undefined) this.remove(item);
    return item;
  }
}

/** What the scheduler must do at a set time. Add it to the state's watchers. */
export class Agenda implements Watcher {
  private readonly runtimes = new Calendar<Container>();
  private readonly looks = new Calendar<Task>();

  constructor(private readonly state: Cluster) {
    for (const app of state.apps.values()) for (const task of app.tasks) this.taskChanged(task);
    for (const node of state.nodes.values())
      for (const container of node.containers) this.containerChanged(container);
  }

  get nextAtMs(): number {
    return Math.min(this.runtimes.nextAtMs, this.looks.nextAtMs);
  }

  taskChanged(task: Task): void {
    if (task.pending === 0) this.looks.remove(task);
    else if (!this.looks.has(task)) this.planLook(task, this.state.atMs);
  }

  containerChanged(container: Container): void {
    const { maxRuntime, startedAtMs, seq } = container;
    if (maxRuntime === undefined) return;
    if (container.state === 'running')
      this.runtimes.add(container, startedAtMs + maxRuntime * 1000, [seq, 0]);
    else this.runtimes.remove(container);
  }

  /** Stops one container that has run past its `maxRuntime`. False if there is none. */
  stopOverdue(draft: Draft): boolean {
    const container = this.runtimes.takeDue(draft.nowMs);
    if (!container) return false;
    stopContainer(draft, container, { reason: 'timeout' }, { cause: container.seq });
    endAppIfDone(draft, container.task.app, container.changed);
    return true;
  }

  /** Looks at why one task waits, and logs the reason if it has changed. False if no look is due. */
  lookAtWaiting(draft: Draft, diagnosis: Diagnosis): boolean {
    const task = this.looks.takeDue(draft.nowMs);
    if (!task) return false;
    this.planLook(task, draft.nowMs);
    const reason = diagnosis.obstacleOf(task).code;
    if (reason !== task.waitingReason) {
      draft.emit({
        type: 'task.waiting',
        cause: task.setAt,
        app: task.app.id,
        task: task.record.name,
        reason,
      });
    }
    return true;
  }

  /** A wait is looked at when it is 1, 2, 4, ... seconds old, so a long one costs few events. */
  private planLook(task: Task, afterMs: number): void {
    const sinceMs = task.waitingSinceMs!;
    let ageMs = 1000;
    while (sinceMs + ageMs <= afterMs) ageMs *= 2;
    this.looks.add(task, sinceMs + ageMs, [task.app.seq, task.ordinal]);
  }
}
