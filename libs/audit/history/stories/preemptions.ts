import type { Justification, PreemptionReason, ShareSummary } from '#contracts';
import { formatSums } from '#core/resources/amounts/format-amounts';
import type { Logged, Sources } from './sources';
import { counted, durationText, listed } from './wording';

export interface Preemption {
  accepted: Logged<'preemption.accepted'>;
  proposed: Logged<'preemption.proposed'>;
}

export const reasonTexts: Record<PreemptionReason, string> = {
  guarantee: 'a queue below its guarantee',
  fragmentation: 'no node with room for an ask within its guarantee',
  balance: 'uneven borrowing',
  'queue-priority': 'a queue of higher priority',
  'min-share': 'a queue below its minimum share',
  'fair-share': 'an app below its fair share',
  priority: 'a higher priority in the same queue',
  'user-limit': 'a user below their limit',
  reservation: 'a reservation about to start',
};

/** The preemption whose `preemption.accepted` is at this position. */
export async function preemptionAt(sources: Sources, seq: number): Promise<Preemption> {
  const accepted = (await sources.at(seq, 'preemption.accepted'))!;
  return { accepted, proposed: (await sources.at(accepted.cause, 'preemption.proposed'))! };
}

export async function appAndOwner(sources: Sources, app: string): Promise<string> {
  return `${(await sources.submission(app))!.by}'s app ${app}`;
}

export async function beneficiaryOf(sources: Sources, { proposed }: Preemption): Promise<string> {
  return proposed.app === undefined
    ? `reservation ${proposed.reservation}`
    : appAndOwner(sources, proposed.app);
}

function describeShare({ queue, user, app, used, entitled, priority }: ShareSummary): string {
  const who = app !== undefined ? `app ${app}` : user !== undefined ? `user ${user} in ${queue}` : queue;
  const rank = priority === undefined ? '' : `, at priority ${priority},`;
  const due = entitled ? ` and was entitled to ${formatSums(entitled)}` : '';
  return `${who}${rank} used ${formatSums(used)}${due}`;
}

export function describeReason({ reason, configVersion, starved, donors }: Justification): string {
  const shares = [starved, ...donors.slice(0, 3)].map(describeShare).join('; ');
  const others = donors.length > 3 ? `; ${counted(donors.length - 3, 'other')} gave as well` : '';
  return `The reason, under configuration version ${configVersion}, was ${reasonTexts[reason]}: ${shares}${others}.`;
}

/** For the beneficiary's story: whose containers were warned, and what became of them. */
export async function describeVictims(sources: Sources, seq: number): Promise<string> {
  const { accepted, proposed } = await preemptionAt(sources, seq);
  const warned = new Map<string, number>();
  const victimStates = new Map<string, 'preempted' | 'spared' | 'still under warning'>();
  await sources.read({ claim: String(seq) }, [seq], (event) => {
    if (event.type === 'container.warned') {
      warned.set(event.app, (warned.get(event.app) ?? 0) + 1);
      victimStates.set(event.container, 'still under warning');
    } else if (event.type === 'container.spared') victimStates.set(event.container, 'spared');
    else if (event.type === 'container.ended') victimStates.set(event.container, 'preempted');
  });
  const where = `Room was claimed for it on ${listed(new Set(proposed.nodes))}`;
  if (warned.size === 0)
    return `${where}, out of what earlier preemptions would free. ${describeReason(accepted)}`;
  const victims: string[] = [];
  for (const [app, count] of warned)
    victims.push(`${counted(count, 'container')} of ${await appAndOwner(sources, app)}`);
  const all = [...victimStates.values()];
  const ends = [...new Set(all)].map(
    (victimState) => `${all.filter((one) => one === victimState).length} ${victimState}`,
  );
  return `${where} from ${listed(victims)}, with ${durationText(accepted.grace * 1000)} of grace (${ends.join(', ')}). ${describeReason(accepted)}`;
}
