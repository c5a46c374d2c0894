import type { ReactNode } from 'react';
import type { AppView } from '#contracts';
import type { AppSort } from '#contracts/wire';
import { State } from '../../parts/details';
import { amounts, duration, number, time } from '../../parts/format';
import type { Column } from '../../parts/grid';
import { QueueLink, UserLink } from '../../parts/link';
import { clock, secondsRun } from './run-time';
import { waitLabel } from './wait-labels';

function Status({ waitsFor, message, used }: AppView): ReactNode {
  const text = message ?? (Object.keys(used).length > 0 ? amounts(used) : undefined);
  const reason = waitsFor && waitLabel(waitsFor);
  return (
    <span title={[reason, text].filter(Boolean).join(': ')}>
      {reason && <span className="tag">{reason}</span>} <span className="muted">{text}</span>
    </span>
  );
}

export function appColumns(nowMs: number): (Column<AppView> & { sortKey?: AppSort })[] {
  return [
    {
      title: 'App',
      sortKey: 'name',
      width: [160, 3],
      cell: ({ id, name }) => (
        <span title={name === id ? id : `${name} (${id})`}>
          <span className="name">{name}</span> {name !== id && <span className="muted">{id}</span>}
        </span>
      ),
    },
    { title: 'State', sortKey: 'state', width: [108], cell: ({ state }) => <State state={state} /> },
    {
      title: 'Queue',
      sortKey: 'queue',
      minor: true,
      width: [100, 1],
      cell: ({ queue }) => <QueueLink path={queue} />,
    },
    {
      title: 'User',
      sortKey: 'user',
      minor: true,
      width: [84, 1],
      cell: ({ user }) => <UserLink name={user} />,
    },
    {
      title: 'Priority',
      sortKey: 'priority',
      minor: true,
      width: [80],
      numeric: true,
      cell: ({ priority }) => priority,
    },
    {
      title: 'Running',
      sortKey: 'running',
      width: [84],
      numeric: true,
      cell: ({ running }) => number(running),
    },
    {
      title: 'Waiting',
      sortKey: 'waiting',
      width: [84],
      numeric: true,
      cell: ({ pending }) => number(pending),
    },
    {
      title: 'Submitted',
      sortKey: 'submitted',
      width: [100],
      numeric: true,
      cell: ({ submittedAt }) => (
        <span title={time(submittedAt)}>{duration(nowMs - Date.parse(submittedAt))} ago</span>
      ),
    },
    {
      title: 'Run time',
      minor: true,
      width: [80],
      numeric: true,
      cell: (app) => clock(secondsRun(app, nowMs)),
    },
    {
      title: 'Why it waits, or what it uses',
      minor: true,
      width: [190, 3],
      cell: (app) => <Status {...app} />,
    },
  ];
}
