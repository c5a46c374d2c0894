import type { CheckedEvent } from '../logged-event';
import type { HoldEntry, Ledger, NodeEntry } from '../ledger';
import type { Shares } from './shares';

export const keyOf = ({ app, task }: { app: string; task: string }): string => `${app} ${task}`;

/** What the order needs of the log, beside the ledger. Fold each event here first. */
export class Waits {
  /** The apps that have not ended, oldest first. */
  readonly apps = new Map<string, { seq: number; priority: number }>();
  /** Holds under limits, by position. */
  readonly limitHolds = new Map<number, { app: string; task: string; queue: string; limit: string }>();
  /** The positions of the holds that count as used. */
  readonly countedHolds = new Set<number>();
  /** The holds that have just yielded, to the grant that follows. */
  yielded: HoldEntry[] = [];
  /** By task: no earlier than it began to wait, or its last hold's pause ended. */
  readonly sinceMs = new Map<string, number>();
  /** How often each index has been preempted since anything else last happened. */
  readonly preemptions = new Map<string, number>();
  /** Kept for as long as the configuration and the partition's size stay as they are. */
  shares: Shares | undefined;

  fold(ledger: Ledger, event: CheckedEvent): void {
    const mayShrink = ({ drain, description }: NodeEntry): boolean =>
      Boolean(drain ?? description.devicesOut);
    if (
      /^(config|node|maintenance)\./.test(event.type) ||
      (event.type === 'container.ended' && [...ledger.nodes.values()].some(mayShrink))
    )
      this.shares = undefined;
    this.foldApp(event);
    this.foldLimitHold(ledger, event);
    this.foldSince(ledger, event);
    for (const seq of this.countedHolds) if (!ledger.holds.has(seq)) this.countedHolds.delete(seq);
    if (event.type === 'hold.placed' && event.counted) this.countedHolds.add(event.seq);
    const hold = event.type === 'hold.ended' && event.reason === 'yielded' && ledger.holds.get(event.cause);
    if (hold) this.yielded.push(hold);
    else if (event.type !== 'limit.held' && event.type !== 'container.granted') this.yielded = [];
    const victim = event.type === 'container.ended' && ledger.container(event.container);
    if (victim && event.reason === 'preempted') {
      const index = `${keyOf(victim)} ${victim.index}`;
      this.preemptions.set(index, (this.preemptions.get(index) ?? 0) + 1);
    } else if (victim || 'by' in event || /^(node|reservation)\./.test(event.type)) this.preemptions.clear();
  }

  private foldApp(event: CheckedEvent): void {
    if (event.type === 'app.submitted')
      this.apps.set(event.app, { seq: event.seq, priority: event.priority });
    const known = event.type === 'app.updated' && this.apps.get(event.app);
    if (known) known.priority = event.priority;
    if (event.type === 'app.ended') this.apps.delete(event.app);
  }

  /** One that a change of its task has ended may stay here, which only makes the rules more lenient. */
  private foldLimitHold(ledger: Ledger, event: CheckedEvent): void {
    if (event.type === 'limit.held') this.limitHolds.set(event.seq, event);
    if (event.type === 'limit.released') this.limitHolds.delete(event.cause);
    const moves = event.type === 'app.updated' && event.queue !== ledger.apps.get(event.app)?.queue;
    for (const [seq, hold] of this.limitHolds) {
      const isGranted = event.type === 'container.granted' && keyOf(event) === keyOf(hold);
      if (isGranted || ((moves || event.type === 'app.ended') && event.app === hold.app))
        this.limitHolds.delete(seq);
    }
  }

  private foldSince(ledger: Ledger, event: CheckedEvent): void {
    const start = (app: string, task: string, pause = 0): void => {
      const key = keyOf({ app, task });
      this.sinceMs.set(key, Math.max(this.sinceMs.get(key) ?? 0, event.atMs + pause * 1000));
    };
    if (event.type === 'app.submitted')
      for (const { name } of [...event.tasks, ...(event.master ? [event.master] : [])])
        start(event.app, name);
    if (event.type === 'task.added' || event.type === 'task.changed') start(event.app, event.task.name);
    if (event.type === 'retry.due') start(event.app, event.task);
    if ((event.type === 'hold.ended' || event.type === 'limit.released') && event.pause)
      start(event.app, event.task, event.pause);
    const ended = event.type === 'container.ended' && ledger.container(event.container);
    if (ended && event.outcome !== 'done') start(ended.app, ended.task);
  }
}
