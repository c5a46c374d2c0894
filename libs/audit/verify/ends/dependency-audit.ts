import { type AppResultState, type AppSubmitted, type Event, type TaskReady, countIndexes } from '#contracts';
import type { DecisionAudit } from '../decision-audit';
import type { AuditedApp } from '../grants/entries';
import type { Ledger } from '../grants/ledger';
import { tallyOf } from './app-results';

/** Of the results of ended apps, it keeps this many, and up to as many older ones. */
const resultsKept = 100_000;

interface Dependency {
  app: string;
  state?: AppResultState;
}

/** Checks that nothing starts before the apps and tasks that it comes after have succeeded. */
export class DependencyAudit implements DecisionAudit {
  /** The live apps that some submission has named. */
  private readonly awaited = new Map<string, Dependency>();
  /** By the app that waits for them. */
  private readonly dependencies = new Map<string, Dependency[]>();
  private readonly readyTasks = new WeakMap<AuditedApp, Set<string>>();
  private results = new Map<string, AppResultState>();
  private olderResults = new Map<string, AppResultState>();
  private hasForgotten = false;

  constructor(private readonly ledger: Ledger) {}

  /** Whether an app that it waits for has ended without success. */
  hasLost(app: string): boolean {
    return this.dependencies.get(app)?.some(({ state }) => state && state !== 'succeeded') ?? false;
  }

  take(event: Event): string | undefined {
    switch (event.type) {
      case 'app.submitted':
        return event.after && this.submit(event, event.after);
      case 'app.admitted':
        return this.start(event.app);
      case 'container.granted':
        return this.start(event.app) ?? this.grant(event.app, event.task);
      case 'task.ready':
        return this.start(event.app) ?? this.unblock(event);
      case 'task.changed': {
        const app = this.ledger.apps.get(event.app);
        const { name, after } = event.task;
        if (app && app.tasks.get(name)?.record.after?.join() !== after?.join())
          this.readyTasks.get(app)?.delete(name);
        return undefined;
      }
      case 'app.ended': {
        const isOwnSuccess = event.by === undefined && event.state === 'succeeded';
        const breach = isOwnSuccess ? this.start(event.app) : undefined;
        this.end(event.app, event.state);
        return breach;
      }
      default:
        return undefined;
    }
  }

  private submit({ app: id, unmet }: AppSubmitted, after: string[]): string | undefined {
    const dependencies: Dependency[] = [];
    for (const app of after) {
      if (this.ledger.apps.get(app)?.ended === false) {
        if (!this.awaited.has(app)) this.awaited.set(app, { app });
        dependencies.push(this.awaited.get(app)!);
        continue;
      }
      const claimed = unmet?.app === app ? unmet.state : 'succeeded';
      const state = this.results.get(app) ?? this.olderResults.get(app);
      if (!state && !this.hasForgotten) return `App ${id} came after ${app}, and there was no such app.`;
      dependencies.push({ app, state: state ?? claimed });
    }
    this.dependencies.set(id, dependencies);
    return undefined;
  }

  private start(id: string): string | undefined {
    if (this.dependencies.size === 0) return undefined;
    const unmet = this.dependencies.get(id)?.find(({ state }) => state !== 'succeeded');
    if (unmet) return `App ${id} went ahead though its dependency ${unmet.app} had not succeeded.`;
    this.dependencies.delete(id);
    return undefined;
  }

  private grant(id: string, task: string): string | undefined {
    const app = this.ledger.apps.get(id);
    if (!app?.tasks.get(task)?.record.after || this.readyTasks.get(app)?.has(task)) return undefined;
    return `Task ${task} of app ${id} got a container while it waited for its dependencies.`;
  }

  private unblock({ app: id, task }: TaskReady): string | undefined {
    const app = this.ledger.apps.get(id);
    if (!app) return undefined;
    const ready = this.readyTasks.get(app) ?? new Set<string>();
    const unmet = app.tasks.get(task)?.record.after?.find((name) => {
      const [record, { settled, failed }] = [app.tasks.get(name)?.record, tallyOf(app, name)];
      if (!record || (record.after && !ready.has(name))) return true;
      return settled < countIndexes(record) || failed > (record.maxFailures ?? 0);
    });
    this.readyTasks.set(app, ready.add(task));
    return unmet && `Task ${task} of app ${id} went ahead though its dependency ${unmet} had not succeeded.`;
  }

  private end(id: string, state: AppResultState): void {
    const awaited = this.awaited.get(id);
    if (awaited) awaited.state = state;
    this.awaited.delete(id);
    this.dependencies.delete(id);
    if (this.results.set(id, state).size < resultsKept) return;
    this.hasForgotten ||= this.olderResults.size > 0;
    this.olderResults = this.results;
    this.results = new Map();
  }
}
