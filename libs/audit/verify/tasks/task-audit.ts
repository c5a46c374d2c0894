import type { AppUpdated, Configuration, Event, TaskRecord } from '#contracts';
import { AccessLists } from '../arithmetic/access-lists';
import type { DecisionAudit } from '../decision-audit';
import type { AuditedApp } from '../grants/entries';
import type { Ledger } from '../grants/ledger';
import { defaultSizeBreach } from './default-sizes';
import { runtimeBreach, updatedRuntimeBreach } from './runtimes';
import { type TaskTerms, taskTermsOf } from './task-terms';

/** Auto-created queues come and go without a new configuration. */
const maxQueuesKept = 10_000;

/** Checks tasks' run times and sizes against their queues' limits and defaults. */
export class TaskAudit implements DecisionAudit {
  private config: Configuration | undefined;
  private people: AccessLists | undefined;
  private readonly terms = new Map<string, TaskTerms>();

  constructor(private readonly ledger: Ledger) {}

  take(event: Event, _seq: number, atMs: number): string | undefined {
    if (event.type === 'app.submitted') {
      let breach = event.master && this.taskBreach(event.app, event.queue, event.master);
      for (const task of event.tasks) breach ??= this.taskBreach(event.app, event.queue, task);
      return breach;
    }
    if (event.type !== 'task.added' && event.type !== 'task.changed' && event.type !== 'app.updated')
      return undefined;
    const app = this.ledger.apps.get(event.app);
    if (!app) return undefined;
    if (event.type === 'app.updated') return this.updateBreach(event, app, atMs);
    return this.taskBreach(app.id, app.queues.at(-1)!, event.task, app.tasks.get(event.task.name)?.record);
  }

  private taskBreach(app: string, queue: string, task: TaskRecord, before?: TaskRecord): string | undefined {
    const terms = this.termsIn(queue);
    const keepsSize = before && JSON.stringify(task.resources) === JSON.stringify(before.resources);
    const asksNoMore = keepsSize === true && task.count <= before.count;
    const breach =
      runtimeBreach(terms, task, before, asksNoMore) ??
      (keepsSize ? undefined : defaultSizeBreach(terms, task));
    return breach && `Task ${task.name} of app ${app} broke a rule: ${breach}.`;
  }

  private updateBreach(event: AppUpdated, app: AuditedApp, atMs: number): string | undefined {
    const terms = this.termsIn(event.queue);
    this.people ??= new AccessLists(this.config!);
    // A forged update may lack its author, which the audit of access reports.
    const isAdmin = 'by' in event && this.people.isAdmin(event.by);
    const breach = updatedRuntimeBreach(terms, event, app, isAdmin, atMs);
    return breach && `The update of app ${app.id} broke a rule: ${breach}.`;
  }

  private termsIn(queue: string): TaskTerms {
    const { config } = this.ledger.limits;
    if (config !== this.config || this.terms.size > maxQueuesKept) {
      [this.config, this.people] = [config, undefined];
      this.terms.clear();
    }
    let terms = this.terms.get(queue);
    if (!terms) this.terms.set(queue, (terms = taskTermsOf(config, queue)));
    return terms;
  }
}
