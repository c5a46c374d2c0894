import {
  type AppSubmitted,
  type AppUpdated,
  type ConfigApplied,
  type Event,
  type QueueCreated,
  type ReservationCreated,
} from '#contracts';
import { InForce } from '../arithmetic/in-force';
import type { KnownQueue } from '../arithmetic/known-queues';
import type { DecisionAudit } from '../decision-audit';
import type { Ledger } from '../grants/ledger';
import { changesBreach } from './config-changes';
import { type Placing, mappedQueue } from './mapped-queue';
import { submittedPriorityBreach, updatedPriorityBreach } from './priorities';
import { destinationOf } from './queue-names';

const broke = (what: string, breach: string | undefined): string | undefined =>
  breach && `${what} broke a rule: ${breach}.`;

/** Checks each app's queue and priority, and what events say of the configuration that they followed. */
export class PlacingAudit implements DecisionAudit {
  /** Submissions and updates. */
  placings = 0;
  private readonly now = new InForce();
  private readonly queuesOfReservations = new Map<string, string>();
  /** They are logged before the app that needs them, whose queue was chosen without them. */
  private readonly announced: QueueCreated[] = [];

  constructor(private readonly ledger: Ledger) {}

  take(event: Event): string | undefined {
    switch (event.type) {
      case 'queue.created':
        this.announced.push(event);
        return undefined;
      case 'app.submitted':
        return broke(`The submission of app ${event.app}`, this.staleness(event) ?? this.submit(event));
      case 'app.updated':
        return broke(`The update of app ${event.app}`, this.staleness(event) ?? this.update(event));
      default:
        if (this.announced.length === 0) return this.follow(event);
        return `Queue ${this.announced[0]!.queue} was auto-created for no app.`;
    }
  }

  private follow(event: Event): string | undefined {
    const { now } = this;
    if (event.type === 'rules.changed') now.rulesVersion = event.version;
    else if (event.type === 'reservation.ended') this.queuesOfReservations.delete(event.reservation);
    else if (event.type === 'config.applied')
      return broke(`Version ${event.version} of the configuration`, this.configure(event));
    else if (event.type === 'reservation.created')
      return broke(`Reservation ${event.reservation}`, this.staleness(event) ?? this.book(event));
    else if (event.type === 'reservation.updated')
      return broke(`Reservation ${event.reservation}`, this.staleness(event));
    else if (event.type === 'queue.removed') {
      if (now.queues.byPath.get(event.queue)?.children)
        return `Queue ${event.queue} was removed with queues under it.`;
      now.queues.remove(event.queue);
    }
    return undefined;
  }

  private configure(event: ConfigApplied): string | undefined {
    const { config, configVersion } = this.now;
    if (event.version !== configVersion + 1) return `it follows version ${configVersion}`;
    this.now.configure(event);
    return changesBreach(config, this.now.config, event.changes);
  }

  private staleness({ configVersion: claimed }: { configVersion: number }): string | undefined {
    const { configVersion } = this.now;
    if (claimed === configVersion) return undefined;
    return `version ${configVersion} of the configuration was in force, not ${claimed}`;
  }

  private book({ reservation, askedQueue, queue }: ReservationCreated): string | undefined {
    this.queuesOfReservations.set(reservation, queue);
    return this.named(askedQueue, 0)?.path === queue ? undefined : `${askedQueue} did not mean ${queue}`;
  }

  private submit(app: AppSubmitted): string | undefined {
    const { now } = this;
    let breach = this.queueBreach(app, this.placingOf(app));
    // Rules 1 do not say which release wrote the event, so either spelling of names may have applied.
    const mayBeOld = now.rulesVersion === 1 && app.reservation === undefined;
    if (breach && mayBeOld && !this.queueBreach(app, mappedQueue(now, app, true))) breach = undefined;
    return breach ?? submittedPriorityBreach(now, this.enter(app.queue), app);
  }

  private placingOf(app: AppSubmitted): Placing {
    if (app.reservation === undefined) return mappedQueue(this.now, app);
    const booked = this.queuesOfReservations.get(app.reservation);
    const named = booked === undefined ? undefined : this.named(app.askedQueue ?? booked, 0);
    return named?.path === booked ? named : undefined;
  }

  private update(event: AppUpdated): string | undefined {
    const before = this.ledger.apps.get(event.app);
    if (!before || before.ended) return 'there was no such live app';
    // The priority may be one that the owner could not have asked for.
    const staysAsIs = event.queue === before.queues.at(-1) && event.priority === before.priority;
    if (staysAsIs && event.maxRuntime !== undefined && this.announced.length === 0) return undefined;
    return (
      this.queueBreach(event, this.named(event.askedQueue ?? before.queues.at(-1)!)) ??
      updatedPriorityBreach(this.now, this.enter(event.queue), event, before.priority)
    );
  }

  private named(name: string, levels?: number): Placing {
    const found = destinationOf(this.now.queues, name, levels);
    return typeof found === 'string' ? undefined : found;
  }

  private queueBreach(
    event: { by: string; queue: string; mapping?: number },
    due: Placing,
  ): string | undefined {
    if (!due) return `the rules give it no queue, yet it went to ${event.queue}`;
    if (due.path !== event.queue) return `the rules give it the queue ${due.path}, not ${event.queue}`;
    if (due.mapping !== event.mapping)
      return `its queue came from ${due.mapping === undefined ? 'no mapping' : `mapping ${due.mapping + 1}`}, which is not what it says`;
    const isNeeded = ({ queue, leaf, by }: QueueCreated, at: number): boolean =>
      queue === due.missing[at] && leaf === (queue === due.path) && by === event.by;
    if (this.announced.length === due.missing.length && this.announced.every(isNeeded)) return undefined;
    return `the queues created for it should be ${due.missing.join(' and ') || 'none'}, by ${event.by}`;
  }

  private enter(path: string): KnownQueue {
    this.placings++;
    for (const { queue, leaf } of this.announced.splice(0)) this.now.queues.create(queue, leaf);
    return this.now.queues.byPath.get(path)!;
  }
}
