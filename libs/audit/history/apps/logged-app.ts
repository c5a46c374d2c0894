import { type AppState, type AppSubmitted, type TaskRecord, taskAfter, withMaxRuntime } from '#contracts';
import { grantPosition, noSuchApp } from '#core/cluster/lookup';
import type { History } from '../history';

/** An app as the log has it. */
export interface LoggedApp {
  seq: number;
  /** With the queue and the priority that were last asked for. */
  submission: AppSubmitted;
  /** By name, each as it was last changed, the master first. */
  tasks: Map<string, TaskRecord>;
  /** The names of the tasks that were added or changed after the submission. */
  changed: Set<string>;
  hasEnded: boolean;
}

function setMaxRuntime(app: LoggedApp, seconds: number): void {
  const limited = (record: TaskRecord): TaskRecord => withMaxRuntime(record, seconds);
  const { master, tasks } = app.submission;
  app.submission = { ...app.submission, master: master && limited(master), tasks: tasks.map(limited) };
  for (const [name, record] of app.tasks) app.tasks.set(name, limited(record));
}

export async function readApp(history: History, id: string): Promise<LoggedApp> {
  const type = ['app.submitted', 'app.updated', 'task.added', 'task.changed', 'app.ended'];
  let app: LoggedApp | undefined;
  for await (const event of history.events({ app: id, type })) {
    history.checkTime();
    if (event.type === 'app.submitted') {
      const records = event.master ? [event.master, ...event.tasks] : event.tasks;
      const tasks = new Map(records.map((record) => [record.name, record]));
      app = { seq: event.seq, submission: event, tasks, changed: new Set(), hasEnded: false };
    } else if (!app) {
      continue;
    } else if (event.type === 'app.updated') {
      const { askedQueue, askedPriority, queue, reservation } = app.submission;
      app.submission = {
        ...app.submission,
        queue: event.queue,
        askedQueue: event.askedQueue ?? askedQueue,
        askedPriority: event.askedPriority ?? askedPriority,
        reservation: event.queue === queue ? reservation : undefined,
      };
      if (event.maxRuntime !== undefined) setMaxRuntime(app, event.maxRuntime);
    } else if (event.type === 'task.added' || event.type === 'task.changed') {
      app.tasks.set(event.task.name, taskAfter(event, app.tasks.get(event.task.name)));
      app.changed.add(event.task.name);
    } else app.hasEnded = true;
  }
  if (!app) throw noSuchApp(id);
  return app;
}

/** Of an app that the log has: in memory, or else archived. */
export async function readState(history: History, id: string): Promise<AppState> {
  const held = history.present.apps.get(id);
  if (held) return held.state;
  for await (const event of history.events({ app: id, type: ['app.ended'] }))
    if (event.type === 'app.ended' && event.app === id) return event.state;
  throw noSuchApp(id);
}

export interface Outcomes {
  done: Set<number>;
  failed: number;
}

/** What became of each task's indexes. A gang that restarts also runs the members that had succeeded. */
export async function readOutcomes(history: History, app: LoggedApp): Promise<Map<string, Outcomes>> {
  const byTask = new Map([...app.tasks.keys()].map((name) => [name, { done: new Set<number>(), failed: 0 }]));
  const live = new Map<number, { outcomes: Outcomes; index: number }>();
  const subjects = { app: app.submission.app, type: ['container.granted', 'container.ended'] };
  for await (const event of history.events(subjects, app.seq)) {
    history.checkTime();
    if (event.type === 'container.granted') {
      const outcomes = byTask.get(event.task)!;
      outcomes.done.delete(event.index);
      live.set(event.seq, { outcomes, index: event.index });
    } else if (event.type === 'container.ended') {
      const { outcomes, index } = live.get(grantPosition(event.container))!;
      live.delete(grantPosition(event.container));
      if (event.outcome === 'done') outcomes.done.add(index);
      if (event.outcome === 'failed') outcomes.failed++;
    }
  }
  return byTask;
}
