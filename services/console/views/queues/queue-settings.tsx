import type { ReactNode } from 'react';
import type { Amounts, QueueView } from '#contracts';
import { Facts } from '../../parts/details';
import { amounts, inline, isMemory, quantity } from '../../parts/format';
import { Section } from '../../parts/page';

/** The settings that those who submit run into, in plain words. */
const limits = new Map([
  ['userMax', 'Most for one user'],
  ['maxAllocation', 'Largest container'],
  ['defaultResources', 'Default size'],
  ['defaultPerGpu', 'Default for each GPU'],
  ['maxRuntime', 'Longest run time'],
  ['defaultRuntime', 'Default run time'],
  ['maxLifetime', 'Longest life of an app'],
  ['defaultLifetime', 'Default life of an app'],
  ['idleGpuTimeout', 'Idle GPUs are stopped after'],
]);
const budgets = ['budget', 'userBudget'];
/** The other settings that can have amounts in them. */
const sized = ['capacity', 'max', 'min', 'partitions', 'autoCreate'];

function withUnits(value: unknown, key = ''): unknown {
  if (typeof value === 'number' && isMemory(key)) return quantity(key, value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, withUnits(inner, name)]));
}

export function QueueSettings({ queue }: { queue: QueueView }): ReactNode {
  const set = new Map(Object.entries(queue.settings).filter(([, value]) => inline(value) !== '{}'));
  const limited = [...limits]
    .filter(([key]) => set.has(key))
    .map(([key, title]): [string, string] => {
      const value = set.get(key);
      return [title, typeof value === 'object' ? amountsOrZeros(value as Amounts) : inline(value)];
    });
  const others = [...set]
    .filter(([key]) => !limits.has(key) && !budgets.includes(key))
    .map(([key, value]): [string, string] => [key, inline(sized.includes(key) ? withUnits(value) : value)]);
  return (
    <>
      {limited.length > 0 && (
        <Section title="Limits and defaults">
          <Facts facts={Object.fromEntries(limited)} />
        </Section>
      )}
      <Section title="Settings in force">
        <Facts facts={Object.fromEntries(others)} />
      </Section>
    </>
  );
}

/** A sum leaves out what it has none of, but a limit of zero forbids that resource. */
function amountsOrZeros(some: Amounts): string {
  const entries = Object.entries(some);
  const above = entries.filter(([, amount]) => amount > 0);
  const zeros = entries.flatMap(([key, amount]) => (amount > 0 ? [] : `no ${key}`));
  return [...(above.length > 0 ? [amounts(Object.fromEntries(above))] : []), ...zeros].join(', ');
}
