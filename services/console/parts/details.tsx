import { Fragment, type ReactNode } from 'react';
import { portion } from './format';
import { Scroller } from './scroller';

export function State({ state }: { state: string }): ReactNode {
  return (
    <span className="state" data-state={state}>
      {state}
    </span>
  );
}

/** Leaves out those without a value. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(facts).filter(([, value]) => value !== undefined && value !== '');
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** For a few rows. A long list takes a `Grid`. */
export function Table({ head, rows }: { head: string[]; rows: ReactNode[][] }): ReactNode {
  if (rows.length === 0) return <p className="muted">None.</p>;
  return (
    <Scroller>
      <table>
        <thead>
          <tr>
            {head.map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

export function Meter({ used, total }: { used: number; total: number }): ReactNode {
  return (
    <div className="meter" aria-hidden>
      <i style={{ width: portion(used, total) }} />
    </div>
  );
}

export function Legend({ entries }: { entries: [name: string, background: string][] }): ReactNode {
  return (
    <ul className="legend">
      {entries.map(([name, background]) => (
        <li key={name}>
          <i style={{ background }} />
          {name}
        </li>
      ))}
    </ul>
  );
}
