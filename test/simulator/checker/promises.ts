import type { AppView, CommitMessage, ContainerView } from '#contracts';
import type { Failure } from '#contracts/wire';
import type { CheckedEvent, StoredCommit } from './logged-event';

/** The fields of requests that make a promise, whichever the call. */
export interface Asked {
  /** A call's name, `heartbeat` or `report`. */
  call: string;
  /** A user or a node. */
  caller: string;
  body: {
    id?: string;
    boot?: string | number | boolean;
    drain?: boolean;
    reason?: string;
    tasks?: { name?: string; count?: number }[];
    release?: { id: string }[];
    finished?: { id: string }[];
  };
}

/** The fields of replies that show something of the log. */
export interface Shown {
  ok: true;
  seq: number;
  more?: boolean;
  version?: number;
  app?: AppView;
  apps?: AppView[];
  containers?: ContainerView[];
  start?: ContainerView[];
}

const grantOf = (id: string): string => id.slice(id.lastIndexOf('-') + 1);

/** What an event makes true, in the words of `promisedBy` and `shownBy`. */
function factsOf(event: CheckedEvent): string[] {
  const counts = (app: string, tasks: { name: string; count: number }[]): string[] =>
    tasks.map(({ name, count }) => `${app} wants ${count} of ${name}`);
  switch (event.type) {
    case 'app.submitted':
      return [`${event.by} submitted ${event.app}`, ...counts(event.app, event.tasks)];
    case 'task.added':
    case 'task.changed':
      return counts(event.app, [event.task]);
    case 'app.ended':
      return [`${event.app} ended`, `${event.app} ended as ${event.state}`];
    case 'container.granted':
      return [`grant ${event.seq} gave ${event.node} to ${event.app} ${event.task} ${event.index}`];
    case 'container.stopping':
      return [`${event.container} was stopped`];
    case 'container.ended':
      return [`${event.container} was stopped`, `${event.container} ended`];
    case 'config.applied':
      return [`version ${event.version} was applied`];
    case 'reservation.created':
      return [`${event.by} booked ${event.reservation}`];
    case 'reservation.ended':
      return [`${event.reservation} ended`];
    case 'node.registered':
    case 'node.changed':
      return [`${event.node} booted as ${event.description.boot}`];
    case 'node.draining':
    case 'maintenance.planned':
    case 'node.removed':
      return [`${event.type} ${event.node}`];
    default: // Nothing is missed silently: a promise for which no event gives the fact fails its check.
      return [];
  }
}

/** The fact by which a request with an id is known again, however late it is repeated. */
function creationOf({ call, caller, body }: Asked): string | undefined {
  if (call === 'app.submit') return `${caller} submitted ${body.id}`;
  return call === 'reservation.create' ? `${caller} booked ${body.id}` : undefined;
}

function promisedBy(asked: Asked): string[] {
  const { id, boot, drain, reason, tasks = [], release = [], finished = [] } = asked.body;
  const creation = creationOf(asked);
  return [
    ...(creation ? [creation] : []),
    ...(['app.kill', 'app.finish', 'reservation.delete'].includes(asked.call) ? [`${id} ended`] : []),
    ...(asked.call === 'node.remove' ? [`node.removed ${id}`] : []),
    ...(drain ? [`${reason ? 'maintenance.planned' : 'node.draining'} ${id}`] : []),
    ...(boot ? [`${asked.caller} booted as ${boot}`] : []),
    ...tasks.map(({ name, count }) => `${id} wants ${count} of ${name}`),
    ...release.map((container) => `${container.id} was stopped`),
    ...finished.map((container) => `${container.id} ended`),
  ];
}

function shownBy({ version, app, apps = app ? [app] : [], start = [], containers = start }: Shown): string[] {
  const facts = version ? [`version ${version} was applied`] : [];
  for (const { id, user, state, endedAt } of apps) {
    facts.push(`${user} submitted ${id}`);
    if (endedAt) facts.push(`${id} ended as ${state}`);
  }
  for (const { id, node, app, task, index, state } of containers) {
    facts.push(`grant ${grantOf(id)} gave ${node} to ${app} ${task} ${index}`);
    if (state === 'ended') facts.push(`${id} ended`);
  }
  return facts;
}

/**
 * Checks each reply and announcement, as it is sent, against what the log then has. Each method gives the
 * problem, if any.
 */
export class Promises {
  private seq = 0;
  /** The position at which each became true. */
  private readonly facts = new Map<string, number>();
  private readonly commits = new Map<number, StoredCommit & { hash: string }>();

  take(commit: StoredCommit & { hash: string }, events: CheckedEvent[]): string | undefined {
    this.commits.set(commit.firstSeq, commit);
    for (const event of events) {
      this.seq = event.seq;
      for (const fact of factsOf(event)) {
        if (!this.facts.has(fact)) this.facts.set(fact, event.seq);
        else if (event.type === 'reservation.created') return `the log says twice that ${fact}`;
      }
    }
    return undefined;
  }

  announcement({ seq, hash, events }: CommitMessage): string | undefined {
    const commit = this.commits.get(seq);
    const same = commit?.hash === hash && (!events || commit.events === JSON.stringify(events));
    return same ? undefined : `a commit at position ${seq} was published that the log does not have`;
  }

  /** `arrivedAt` is where the log ended when the service took the request. */
  reply(asked: Asked, arrivedAt: number, reply: Shown | Failure): string | undefined {
    const to = `the reply to ${asked.call}`;
    if (!reply.ok) {
      const creation = creationOf(asked);
      const repeats = creation && reply.error.code !== 'unavailable' && this.holds(creation, arrivedAt);
      return repeats ? `${to} refuses a repeat, though ${creation}: ${reply.error.message}` : undefined;
    }
    if (reply.seq > this.seq) return `${to} shows position ${reply.seq}, but the log ends at ${this.seq}`;
    // A page that has more behind it gives the position at which to go on.
    const seq = reply.more ? this.seq : reply.seq;
    if (seq < arrivedAt) return `${to} shows position ${seq}, but ${arrivedAt} was committed before it came`;
    const untrue = [...promisedBy(asked), ...shownBy(reply)].find((fact) => !this.holds(fact, seq));
    return untrue && `${to} says "${untrue}", which the log up to position ${seq} does not`;
  }

  private holds(fact: string, seq: number): boolean {
    return (this.facts.get(fact) ?? Infinity) <= seq;
  }
}
