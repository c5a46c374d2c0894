import type { NoEstimate, Outlook } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { snapshotOf } from '#core/cluster/snapshot';
import { hasEnded } from '#core/cluster/tasks';
import { asksAheadOfAll } from '#core/views/ahead';
import { timeOf } from '#core/views/page';
import { LikeJobs, type PastRun } from './like-jobs';
import { type Newcomer, Trial } from './trial';

/** An outlook, with the reason for no estimate as a code. */
export interface Prospect extends Omit<Outlook, 'noEstimate'> {
  lacking?: NoEstimate['code'];
}

/** By app. */
export type Forecast = Map<string, Prospect>;

export interface ForecastOptions {
  nowMs: number;
  /** Oldest first. */
  pastRuns: PastRun[];
  /** With one, the forecast is of that app alone. */
  newcomer?: Newcomer;
  elapsedMs?: () => number;
}

/** The longest of the trials' waits may be this many times the shortest, and `slackMs` more. */
const maxSpread = 2;
const slackMs = 60_000;

/** The likely trial comes first. */
function prospectOf(id: string, trials: Trial[], nowMs: number): Prospect {
  const starts = trials.map((trial) => trial.starts.get(id));
  if (trials.some(({ ranOut }, place) => ranOut && !starts[place])) return { lacking: 'budget' };
  if (!starts.some(Boolean)) return { lacking: 'no-start' };
  const waits = starts.map((start) => (start?.atMs ?? Infinity) - nowMs);
  const agree = (some: number[]): boolean => Math.max(...some) <= maxSpread * Math.min(...some) + slackMs;
  if (starts.every(Boolean) && agree(waits)) {
    const { atMs, afterEnd, afterHistory } = starts[0]!;
    const basis = afterHistory ? 'history' : afterEnd ? 'stated' : 'room';
    return { estimate: { startsAt: timeOf(atMs), basis } };
  }
  const { gaps } = trials[0]!;
  if (gaps.size === 0 || (starts[0]?.afterHistory && !agree([waits[0]!, waits.at(-1)!])))
    return { lacking: 'uncertain' };
  return { lacking: gaps.has('unknown-length') ? 'unknown-length' : 'little-history' };
}

/**
 * When each waiting app should start. Where run times are not all stated, an early and a late trial go with the
 * likely one, and an app gets an estimate only if the three roughly agree. The state is left as it is.
 */
export function forecast(state: Cluster, options: ForecastOptions): Forecast {
  const { pastRuns, newcomer, elapsedMs = (): number => performance.now() } = options;
  const nowMs = Math.max(options.nowMs, state.atMs);
  const setting = {
    snapshot: [...snapshotOf(state)],
    nowMs,
    likeJobs: new LikeJobs(pastRuns),
    newcomer,
    elapsedMs,
  };
  const likely = new Trial(setting, { quantile: 0.5 }).run();
  const trials = [likely];
  if (likely.byHistory.size + likely.gaps.size > 0)
    trials.push(new Trial(setting, { quantile: 0.25, unknownMs: 1000 }).run());
  if (likely.byHistory.size > 0) trials.push(new Trial(setting, { quantile: 0.75 }).run());

  if (newcomer) {
    const { id } = newcomer.spec;
    return new Map([[id, { ahead: likely.newcomerAhead, ...prospectOf(id, trials, nowMs) }]]);
  }
  const ahead = asksAheadOfAll(state, nowMs);
  const live = [...state.apps.values()].filter((app) => !hasEnded(app));
  return new Map(live.map(({ id }) => [id, { ahead: ahead.get(id), ...prospectOf(id, trials, nowMs) }]));
}
