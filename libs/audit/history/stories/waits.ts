import { type Gate, type LoggedEvent, type TaskRecord, type WhyCode, countIndexes } from '#contracts';
import type { ChapterBuilder, EventPlace } from './chapter';
import type { Logged } from './sources';
import type { WithheldNodes } from './withheld-nodes';
import { durationText, msOf } from './wording';

const obstacles: Record<WhyCode, string> = {
  dependency: 'for the apps that it comes after',
  'app-limit': 'for its turn among the apps that may run at once',
  'master-limit': "for room under the queue's limit on masters",
  'user-limit': 'because its user was at their limit in the queue',
  'user-max': 'because it would have taken its user past the userMax',
  budget: 'because a budget was spent',
  locality: 'for the nodes or racks that it prefers',
  gang: 'for room for its whole gang at once',
  preempting: 'for preempted containers to make room',
  'reservation-not-started': 'for its reservation to start',
  'task-order': 'behind an earlier task of the app',
  'master-not-running': "for the app's master to run",
  maintenance: 'because a node or device that it needed was drained, or would be before it could end',
  'one-per-node': 'because it ran on every node that suited it, and had onePerNode',
  'max-running': 'because it ran as many containers as its maxRunning allows',
  'retry-delay': 'for the pause before a retry',
  'no-matching-node': 'because no node matched what it asked for',
  'no-node-large-enough': 'because no node was large enough',
  'queue-max': 'because a queue was at its maximum',
  'no-room': 'because no node had room',
};

interface Wait {
  untilMs?: number;
  /** The story did not read on to its end. */
  cut?: true;
}

interface Asking {
  count: number;
  pending: number;
  gang: true | undefined;
  sinceMs: number;
  wait?: Wait;
}

/** Follows what each task of an app still asks for, to tell how long each recorded reason lasted. */
export class Waits {
  private readonly tasks = new Map<string, Asking>();
  private gate: Wait | undefined;

  constructor(
    private readonly chapter: ChapterBuilder,
    private readonly nowMs: number,
    private readonly withheld: WithheldNodes,
  ) {}

  /** The app starts to wait at an admission limit, or with no `gate` has passed the last one. */
  reach(gate: Gate | undefined, event: LoggedEvent): void {
    if (this.gate) this.gate.untilMs = msOf(event);
    this.gate = gate && this.open(event, 'The app', gate, msOf(event));
    for (const task of this.tasks.values()) task.sinceMs = msOf(event);
  }

  set(record: TaskRecord, event: LoggedEvent): void {
    const { name, gang } = record;
    // The indexes of a task never change, and a change of it may leave them out.
    if (record.indexes && this.tasks.has(name)) return;
    const count = countIndexes(record);
    const task: Asking = this.tasks.get(name) ?? { count: 0, pending: 0, gang, sinceMs: 0 };
    this.tasks.set(name, task);
    this.ask(name, count - task.count, event);
    task.count = count;
  }

  /** The tasks that it comes after have succeeded, so what it waits for next counts from here. */
  unblocked(event: Logged<'task.ready'>): void {
    const task = this.tasks.get(event.task);
    if (task) task.sinceMs = msOf(event);
  }

  /** A task asks for more containers, or for fewer. */
  ask(name: string, more: number, event: LoggedEvent): void {
    const task = this.tasks.get(name);
    if (!task) return;
    // A broken gang asks again only with its last member.
    if (task.pending === 0 || (task.gang && !task.wait)) task.sinceMs = msOf(event);
    task.pending = task.gang && more < 0 ? 0 : Math.max(0, task.pending + more);
    if (task.pending > 0 || !task.wait) return;
    task.wait.untilMs = msOf(event);
    task.wait = undefined;
  }

  /** The scheduler looks for a reason only after a while, so the first one counts from the ask. */
  blocked(event: Logged<'task.waiting'>): void {
    const { task: name, reason } = event;
    const task = this.tasks.get(name);
    if (!task || this.gate) return;
    if (task.wait) task.wait.untilMs = task.sinceMs = msOf(event);
    task.wait = this.open(event, `Task "${name}"`, reason, task.sinceMs, () => this.withheld.at(event));
  }

  close(event: LoggedEvent, cut?: true): void {
    for (const wait of [this.gate, ...[...this.tasks.values()].map((task) => task.wait)])
      if (wait) Object.assign(wait, { untilMs: msOf(event), cut });
    this.gate = undefined;
    this.tasks.clear();
  }

  private open(
    place: EventPlace,
    who: string,
    reason: WhyCode,
    sinceMs: number,
    more?: () => Promise<string>,
  ): Wait {
    const wait: Wait = {};
    this.chapter.add(place, async () => {
      const long = durationText((wait.untilMs ?? this.nowMs) - sinceMs);
      const waited =
        wait.untilMs === undefined
          ? `has waited ${long} so far`
          : `waited ${wait.cut ? 'at least ' : ''}${long}`;
      return `${who} ${waited} ${obstacles[reason]}.${(await more?.()) ?? ''}`;
    });
    return wait;
  }
}
