import { type Event, type EventType, ignoreEvent } from '#contracts';
import { InForce } from '../arithmetic/in-force';
import type { DecisionAudit } from '../decision-audit';
import type { Ledger } from '../grants/ledger';
import { AppAccess } from './app-access';
import { NodeAccess } from './node-access';
import { type Owned, mayBook, mayChangeBooking } from './rights';

/** Events that Allot never writes by itself. */
// prettier-ignore
const alwaysAsked = new Set<EventType>([
  'config.applied', 'credential.issued', 'credential.revoked', 'queue.created', 'reservation.created',
  'app.submitted', 'app.updated', 'app.erased', 'task.added', 'task.changed', 'container.entered',
  'node.registered', 'node.changed', 'node.assigned', 'node.draining', 'node.revived', 'node.removed',
  'gpus.measured',
  'maintenance.planned',
]);

/** Events that nobody can ask for. */
// prettier-ignore
type NotAudited =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'app.admitted' | 'app.paused' | 'app.resumed' | 'retry.due' | 'task.waiting'
  | 'task.ready'
  | 'hold.placed' | 'hold.ended' | 'limit.held' | 'limit.released'
  | 'container.granted' | 'container.warned' | 'container.spared' | 'container.stuck'
  | 'container.idle' | 'container.cleared'
  | 'preemption.proposed' | 'preemption.accepted' | 'preemption.rejected' | 'preemption.withdrawn'
  | 'reservation.started' | 'room.reserved' | 'room.released'
  | 'reservation.recurred' | 'clock.stepped' | 'clock.set' | 'history.retired';

function subjectOf(event: Event): string {
  const { container, app, reservation, node, name } = event as unknown as Record<string, string | undefined>;
  const subject = container ?? app ?? reservation ?? node ?? name;
  return subject === undefined ? event.type : `${event.type} of ${subject}`;
}

/** Checks that whoever asked for an event was allowed to. */
export class AccessAudit implements DecisionAudit {
  /** Events that a user or a node asked for. */
  requests = 0;
  private readonly now = new InForce();
  private readonly apps: AppAccess;
  private readonly nodes = new NodeAccess(this.now);

  constructor(
    ledger: Ledger,
    private readonly bookings: ReadonlyMap<string, Owned>,
  ) {
    this.apps = new AppAccess(this.now, ledger);
  }

  take(event: Event): string | undefined {
    const { by } = event as { by?: unknown };
    if (by !== undefined) this.requests++;
    const lacksAuthor = by === undefined ? alwaysAsked.has(event.type) : typeof by !== 'string' || by === '';
    const breach = lacksAuthor ? 'it does not say who asked for it' : this.breachOf(event);
    return breach && `The event ${subjectOf(event)} was not allowed: ${breach}.`;
  }

  private breachOf(event: Event): string | undefined {
    const { now, apps, bookings, nodes } = this;
    switch (event.type) {
      case 'container.stopping':
      case 'container.ended':
        return apps.release(event);
      case 'app.submitted':
        return apps.submit(event, bookings.get(event.reservation ?? ''));
      case 'app.updated':
        return apps.update(event);
      case 'task.added':
      case 'task.changed':
        return apps.setTask(event);
      case 'app.ended':
        return apps.end(event);
      case 'container.entered':
        return apps.enter(event);
      case 'gpus.measured':
        return event.by === event.node ? undefined : `${event.by} reported it, and only the node itself may`;
      case 'app.erased':
        return apps.erase(event);
      case 'reservation.created':
        return mayBook(now, event.by, event.queue)
          ? undefined
          : `${event.by} could not book in ${event.queue}`;
      case 'reservation.updated':
      case 'reservation.ended': {
        const booking = bookings.get(event.reservation);
        if (!booking || event.by === undefined || mayChangeBooking(now, event.by, booking)) break;
        return `${event.by} could not change a reservation of ${booking.user}`;
      }
      case 'node.registered':
      case 'node.changed':
      case 'node.assigned':
      case 'node.draining':
      case 'node.drained':
      case 'node.revived':
      case 'node.silent':
      case 'node.lost':
      case 'node.removed':
      case 'maintenance.planned':
      case 'maintenance.started':
      case 'maintenance.ended':
        return nodes.take(event);
      case 'config.applied': {
        // Judged by the version that it replaces, so that nobody makes themselves an admin.
        const breach = this.adminBreach(event.by);
        now.configure(event);
        return breach;
      }
      case 'credential.issued':
      case 'credential.revoked':
      case 'log.restored':
        return event.by === undefined ? undefined : this.adminBreach(event.by);
      case 'queue.created':
        now.queues.create(event.queue, event.leaf);
        break;
      case 'queue.removed':
        now.queues.remove(event.queue);
        break;
      case 'rules.changed':
        if (!(event.version > now.rulesVersion)) return `rules ${now.rulesVersion} were already in force`;
        now.rulesVersion = event.version;
        break;
      default:
        ignoreEvent<NotAudited>(event.type);
    }
    return undefined;
  }

  private adminBreach(by: string): string | undefined {
    return this.now.people.isAdmin(by) ? undefined : `${by} was no admin`;
  }
}
