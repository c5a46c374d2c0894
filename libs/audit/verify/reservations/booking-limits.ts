import { guaranteeOf } from '../arithmetic/queue-guarantee';
import { queuesDownTo } from '../arithmetic/queue-rules';
import { type ResourceSums, byName } from '../arithmetic/resource-sums';
import { partitionOf } from '../grants/entries';
import type { Ledger } from '../grants/ledger';
import type { Booking } from './booking';
import type { Calendar, Verdict } from './calendar';

export interface Judgement {
  breach?: string;
  isPartial: boolean;
}

const isPlain = (name: string): boolean => name === 'memory' || name === 'vcores';
const deviceOf = (name: string): string => name.replace(/\.[^.]*$/, '');

export function queueBreachOf(
  { limits: { config }, predatesPreemption }: Ledger,
  path: string,
): string | undefined {
  const levels = queuesDownTo(config, path);
  const { rules } = levels.at(-1)!;
  const isLeaf =
    'queues' in rules && (rules.queues as unknown[]).length === 0 && !rules.parent && !rules.autoCreate;
  if (!isLeaf || !(rules.reservable || predatesPreemption)) return `queue ${path} was not reservable`;
  return levels.some((level) => level.rules.state === 'stopped') ? `queue ${path} was stopped` : undefined;
}

/** The default partition with all its nodes back, as large as they ever were. */
export function fullTotalOf({ nodes }: Ledger): ResourceSums {
  return byName(
    [...nodes.values()].filter((node) => partitionOf(node) === '').map((node) => node.mostOffered),
  );
}

/** Judges a booking beside the others of its queue and its user, by the largest guarantee that any of `totals` gives. */
export function judgeAmounts(
  { limits: { config } }: Ledger,
  own: Booking,
  beside: { all: Calendar; ofUser: Calendar },
  totals: ResourceSums[],
): Judgement {
  const boundsOf = (name: string): { least: number; most: number } => {
    const all = totals.map((total) =>
      guaranteeOf({ config, partition: '', name, total: total.get(name) ?? 0 }, own.queue),
    );
    return {
      least: Math.min(...all.map(({ least }) => least)),
      most: Math.max(...all.map(({ most }) => most)),
    };
  };
  const names = [...own.blocks.keys()].filter((name) => name !== 'vcores' || config.counted === 'all');
  const guaranteed = names
    .filter((name) => !isPlain(name))
    .filter((name) => [name, deviceOf(name), `${name}.memory`].some((one) => boundsOf(one).most > 0))
    .map(deviceOf);
  const terms = queuesDownTo(config, own.queue).at(-1)!.rules.reservations ?? {};
  const [userMax, userAverage] = [terms.userMax?.percent ?? 100, terms.userAverage?.percent ?? 100];
  const windowMs = (terms.window ?? 86_400) * 1000;
  let isPartial = false;
  const isOver = (verdict: Verdict): boolean => {
    isPartial ||= verdict === 'unknown';
    return verdict === 'over';
  };
  for (const name of names) {
    const { least, most } = boundsOf(name);
    // A guaranteed device brings along what the guarantee does not name.
    if (least === 0 && comesAlong(name, guaranteed, most)) continue;
    const guarantee = `the guarantee of ${own.queue}, which was ${most / 1000} of ${name}`;
    if (isOver(beside.all.judgePeak(own, name, most)))
      return { breach: `with it, more is booked than ${guarantee}`, isPartial };
    if (userMax < 100 && isOver(beside.ofUser.judgePeak(own, name, (most * userMax) / 100)))
      return { breach: `${own.user} passes userMax, ${userMax}% of ${guarantee}`, isPartial };
    if (
      userAverage < 100 &&
      isOver(beside.ofUser.judgeAverage(own, name, (most * userAverage) / 100, windowMs))
    )
      return { breach: `${own.user} passes userAverage, ${userAverage}% of ${guarantee}`, isPartial };
  }
  return { isPartial };
}

function comesAlong(name: string, guaranteed: string[], most: number): boolean {
  if (isPlain(name)) return guaranteed.length > 0;
  return guaranteed.includes(deviceOf(name)) && (most === 0 || name !== deviceOf(name));
}
