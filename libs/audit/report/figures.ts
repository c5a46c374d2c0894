import type { Event, UsageRow } from '#contracts';
import { Refusal } from '#contracts/wire';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { endOf, genesis } from '#runtime/replica/chain';
import { flawOf } from '#runtime/replica/follower';
import type { Commit } from '#runtime/replica/ports';
import { UsageMeter } from '../history/usage/usage-meter';
import { Changes } from './changes';
import type { Period } from './period';
import { Preemptions } from './preemptions';
import { Reservations } from './reservations';
import { Timeline } from './timeline';

export interface Figures {
  byQueue: UsageRow[];
  byUser: UsageRow[];
  timeline: Timeline;
  reservations: Reservations;
  changes: Changes;
  preemptions: Preemptions;
}

/** Follows a state from a period's start. */
class PeriodFold {
  private readonly byQueue: UsageMeter;
  private readonly byUser: UsageMeter;
  private readonly timeline: Timeline;
  private readonly reservations: Reservations;
  private readonly changes: Changes;

  constructor(
    private readonly state: Cluster,
    { start, end, firstMs }: Period,
    private readonly preemptions: Preemptions,
  ) {
    this.byQueue = new UsageMeter(state, start.atMs, (app) => app.queuePath);
    this.byUser = new UsageMeter(state, start.atMs, (app) => app.user);
    // The time before the log is unknown, not idle, so it is neither drawn nor averaged.
    this.timeline = new Timeline(state, Math.min(Math.max(start.atMs, firstMs), end.atMs), end.atMs);
    this.reservations = new Reservations(state);
    this.changes = new Changes(state);
  }

  take(event: Event, atMs: number): void {
    const { byQueue, byUser, timeline, preemptions } = this;
    for (const meter of [byQueue, byUser, timeline, preemptions]) meter.observe(event, atMs);
    evolve(this.state, event, atMs);
    this.reservations.note(event);
    this.changes.note(event);
  }

  close(toMs: number): Figures {
    const { timeline, reservations, changes, preemptions } = this;
    timeline.close(toMs);
    const [byQueue, byUser] = [this.byQueue.close(toMs), this.byUser.close(toMs)];
    return { byQueue, byUser, timeline, reservations, changes, preemptions };
  }
}

const changedLog = (): Refusal =>
  new Refusal(
    'conflict',
    'The log changed after it was verified, while it was being read again. Find out why.',
  );

/** A period may end among the times that a setting of the clock skipped. Nothing ran in those. */
function lastChargedMs(endMs: number, next: Commit | undefined): number {
  const events = next ? (JSON.parse(next.events) as Event[]) : [];
  const setting = events.find((event) => event.type === 'clock.set');
  return next && setting ? Math.min(endMs, next.atMs - setting.byMs) : endMs;
}

/** Replays a verified log to the period's end, and refuses one that does not have the same hash there. */
export async function figuresOf(
  commits: AsyncIterable<Commit> | Iterable<Commit>,
  period: Period,
): Promise<Figures> {
  const { start, end, next: verifiedNext } = period;
  const state = new Cluster();
  const preemptions = new Preemptions(state);
  let position = genesis;
  let fold: PeriodFold | undefined;
  for await (const commit of commits) {
    if (position.seq >= end.seq) break;
    if (flawOf(position, commit)) throw changedLog();
    if (position.seq >= start.seq) fold ??= new PeriodFold(state, period, preemptions);
    for (const event of JSON.parse(commit.events) as Event[]) {
      preemptions.remember(event);
      if (fold) fold.take(event, commit.atMs);
      else evolve(state, event, commit.atMs);
    }
    position = endOf(commit);
  }
  if (position.hash !== end.hash) throw changedLog();
  return (fold ?? new PeriodFold(state, period, preemptions)).close(lastChargedMs(end.atMs, verifiedNext));
}
