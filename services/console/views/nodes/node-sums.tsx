import type { ReactNode } from 'react';
import type { Amounts, NodeSums } from '#contracts';
import { amountOf, isMemory, number, quantity, resourceName, resourcesOf } from '../../parts/format';
import { Link } from '../../parts/link';

const sumOf = (some: Amounts, key: string): string =>
  isMemory(key) ? quantity(key, amountOf(some, key)) : number(amountOf(some, key));

/** Over all the nodes that match, loaded or not. */
export function Sums({ sums: { total, used, free, problem, maintenance } }: { sums: NodeSums }): ReactNode {
  return (
    <ul className="node-sums" aria-label="Sums">
      {resourcesOf(total, used).map((key) => (
        <li key={key}>
          {resourceName(key)} <strong>{sumOf(used, key)}</strong> of {sumOf(total, key)}, {sumOf(free, key)}{' '}
          free
        </li>
      ))}
      {problem > 0 && (
        <li>
          <Link params={{ only: 'problem' }}>{number(problem)} with a problem</Link>
        </li>
      )}
      {maintenance > 0 && (
        <li>
          <Link params={{ only: 'maintenance' }}>{number(maintenance)} with maintenance</Link>
        </li>
      )}
    </ul>
  );
}
