import type { Cluster } from '#core/cluster/cluster';
import type { App, Task, UserAccount } from '#core/cluster/entities';
import { DeadlineQueue } from '#core/collections/deadline-queue';
import { isAsking } from '../diagnosis';
import { copiesOf } from '../gangs';
import { holdsFromMs, mayHoldMore, mayHoldUnderLimits, strictFromMs } from '../rules/holding';
import { rangeOf } from '../rules/locality';
import { outlastedBy, outlastsMoreAtMs } from '../rules/maintenance';
import { closesNodes } from '../rules/one-per-node';
import type { AskIndexes } from './ask-indexes';
import type { PendingAskIndex } from './pending-ask-index';

/** The indexes that a task is in, and the values by which to tell that it must be indexed again. */
interface Entry {
  askIndexes: PendingAskIndex[];
  /** When its locality range widens, or it may begin to hold or becomes strict. */
  phaseEndsAtMs: number;
  outlastsMs: number | undefined;
  setAt: number;
  maxRuntime: number | undefined;
  account: UserAccount;
  priority: number;
  copies: number;
  hadLimitHolds: boolean;
  closesNodes: boolean;
}

/** Keeps each task that asks in the indexes of its partitions, under the phase that its wait has reached. */
export class IndexedTasks {
  private readonly entries = new Map<Task, Entry>();
  private readonly phaseChanges = new DeadlineQueue<Task>();
  /** The starts of maintenance windows by which the tasks were indexed. */
  private windowsMs: readonly number[];

  constructor(
    private readonly state: Cluster,
    private readonly indexes: AskIndexes,
  ) {
    this.windowsMs = state.maintenance.startsMs;
  }

  get nextPhaseChangeMs(): number {
    return this.phaseChanges.nextAtMs;
  }

  isUpToDate(task: Task): boolean {
    const entry = this.entries.get(task);
    return (
      entry?.setAt === task.setAt &&
      entry.maxRuntime === task.record.maxRuntime &&
      entry.account === task.account &&
      entry.priority === task.app.priority &&
      entry.copies === copiesOf(task) &&
      entry.closesNodes === closesNodes(task) &&
      !entry.hadLimitHolds &&
      task.holds.length === 0 &&
      isAsking(task)
    );
  }

  /** Removes a task from its indexes, and adds it to those of the partitions where it now asks. */
  reindex(task: Task, nowMs: number): void {
    const entry = this.entries.get(task);
    if (entry) {
      for (const askIndex of entry.askIndexes) askIndex.remove(task);
      this.entries.delete(task);
      this.phaseChanges.remove(task);
    }
    if (isAsking(task)) this.add(task, nowMs);
  }

  reindexAll(nowMs: number): void {
    for (const task of [...this.entries.keys()]) this.reindex(task, nowMs);
  }

  /** Also adds those of their tasks that did not ask before. */
  reindexApps(isConcerned: (app: App) => boolean, nowMs: number): void {
    for (const app of this.state.apps.values())
      if (app.pending > 0 && isConcerned(app)) for (const task of app.tasks) this.reindex(task, nowMs);
  }

  rerank({ tasks }: App): void {
    for (const task of tasks)
      for (const askIndex of this.entries.get(task)?.askIndexes ?? []) askIndex.rerank(task);
  }

  changePhases(nowMs: number): void {
    for (let task; (task = this.phaseChanges.takeDue(nowMs));) this.reindex(task, nowMs);
  }

  /** If the starts of maintenance have changed, moves the tasks that could now outlast another one. */
  followWindows(nowMs: number): void {
    const { state } = this;
    if (this.windowsMs === state.maintenance.startsMs) return;
    this.windowsMs = state.maintenance.startsMs;
    const moved: Task[] = [];
    for (const [task, entry] of this.entries) {
      if (entry.outlastsMs !== outlastedBy(state, task, nowMs)) moved.push(task);
      else if (entry.maxRuntime !== undefined) this.scheduleChange(task, entry, nowMs);
    }
    for (const task of moved) this.reindex(task, nowMs);
  }

  private add(task: Task, nowMs: number): void {
    const { state } = this;
    const askIndexes = this.indexes.serving(task);
    const { range, untilMs } = rangeOf(state.config, task, nowMs);
    const mayHoldAtMs = holdsFromMs(state, task);
    const strictAtMs = strictFromMs(state, task);
    const hasWaited = mayHoldAtMs <= nowMs;
    const isStrict = strictAtMs <= nowMs;
    for (const askIndex of askIndexes) {
      const { partition, borrowing } = askIndex;
      askIndex.add(task, {
        range,
        atMs: nowMs,
        isStrict,
        mayHold: hasWaited && mayHoldMore(state, task, partition),
        mayHoldLimit: hasWaited && isStrict && !borrowing && mayHoldUnderLimits(state, task, partition),
      });
    }
    const entry: Entry = {
      askIndexes,
      phaseEndsAtMs: Math.min(untilMs, hasWaited ? Infinity : mayHoldAtMs, isStrict ? Infinity : strictAtMs),
      outlastsMs: outlastedBy(state, task, nowMs),
      setAt: task.setAt,
      maxRuntime: task.record.maxRuntime,
      account: task.account!,
      priority: task.app.priority,
      copies: copiesOf(task),
      hadLimitHolds: task.limitHolds !== undefined,
      closesNodes: closesNodes(task),
    };
    this.entries.set(task, entry);
    this.scheduleChange(task, entry, nowMs);
  }

  private scheduleChange(task: Task, { phaseEndsAtMs }: Entry, nowMs: number): void {
    const atMs = Math.min(phaseEndsAtMs, outlastsMoreAtMs(this.state, task, nowMs));
    if (atMs < Infinity) this.phaseChanges.set(task, atMs, [task.app.seq, task.ordinal]);
    else this.phaseChanges.remove(task);
  }
}
