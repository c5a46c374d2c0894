import { isDeepStrictEqual } from 'node:util';
import type { AppView, NodeView, QueueView } from '#client';
import type { Amounts } from '#contracts';
import { maintenanceOf } from '../cluster/node-details';
import { shown } from '#config/changes';
import { amounts } from '../terminal/amounts';

type Facts = Record<string, string | number | boolean | null | Amounts>;

/**
 * Something that was added has no `from`, and something removed has no `to`. Otherwise both hold only the
 * changed fields.
 */
export interface Difference {
  id: string;
  from?: Facts;
  to?: Facts;
}

export function queueFacts({ path, state, apps, partitions, ...usage }: QueueView): [string, Facts][] {
  const named = Object.entries(partitions).filter(([name]) => name !== '');
  const share = ({
    guaranteed,
    max,
    used,
    pending,
  }: typeof usage | QueueView['partitions'][string]): Facts => ({
    guaranteed,
    max,
    used,
    pending,
  });
  return [
    [path, { state, apps, ...share(usage) }],
    ...named.map(([name, there]): [string, Facts] => [`${path} in ${name}`, share(there)]),
  ];
}

export function nodeFacts(node: NodeView): [string, Facts] {
  const { id, state, partition, total, used, containers, accepting = true, problem = null } = node;
  const maintenance = maintenanceOf(node).join('; ') || null;
  return [id, { state, partition, total, used, containers, accepting, problem, maintenance }];
}

export function appFacts({ id, user, queue, state, priority, running, pending }: AppView): [string, Facts] {
  return [id, { user, queue, state, priority, running, pending }];
}

export function differences(earlier: [string, Facts][], later: [string, Facts][]): Difference[] {
  const [before, after] = [new Map(earlier), new Map(later)];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((id): Difference[] => {
    const [from, to] = [before.get(id), after.get(id)];
    if (!from || !to) return [{ id, from, to }];
    const changed = Object.keys(to).filter((name) => !isDeepStrictEqual(from[name], to[name]));
    const only = (facts: Facts): Facts => Object.fromEntries(changed.map((name) => [name, facts[name]!]));
    return changed.length > 0 ? [{ id, from: only(from), to: only(to) }] : [];
  });
}

const valueText = (value: Facts[string]): string =>
  value !== null && typeof value === 'object' ? amounts(value) : shown(value);

/** Of what came or went, it leaves out what is usual: that a node accepts work, and has no problem. */
export function differenceLine({ id, from, to }: Difference): string {
  const parts = Object.entries(to ?? from!)
    .filter(([, value]) => (from && to) || (value !== null && value !== true))
    .map(([name, value]) => `${name} ${from && to ? `${valueText(from[name]!)} → ` : ''}${valueText(value)}`);
  return `${!from ? '+' : !to ? '-' : '~'} ${id}: ${parts.join('; ')}`;
}
