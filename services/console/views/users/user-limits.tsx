import type { ReactNode } from 'react';
import type { Amounts, BudgetView, QueueView } from '#contracts';
import { formatHours } from '#core/resources/amounts/format-hours';
import { Meter, Table } from '../../parts/details';
import { amountOf, amounts, inline, resourceName, time } from '../../parts/format';
import { QueueLink } from '../../parts/link';
import { Section } from '../../parts/page';
import type { Share } from './user-shares';

function limitsOf({ limit, queue: { settings } }: Share): ReactNode {
  const { userMax, maxAppsPerUser } = settings as { userMax?: Amounts; maxAppsPerUser?: number };
  const limits = [
    limit && `${amounts(limit)} (userLimit)`,
    userMax && `${inline(userMax)} (userMax)`,
    maxAppsPerUser !== undefined && `${maxAppsPerUser} apps`,
  ].filter((text) => typeof text === 'string');
  return limits.length > 0 ? limits.map((text) => <div key={text}>{text}</div>) : 'None';
}

export function UserLimits({ shares }: { shares: Share[] }): ReactNode {
  return (
    <Section title="Queues and limits">
      <Table
        head={['Queue', 'Uses', 'Waits for', 'Limits']}
        rows={shares.map((share) => [
          <>
            <QueueLink path={share.queue.path} /> {share.partition && `in ${share.partition}`}
          </>,
          amounts(share.used),
          amounts(share.pending),
          limitsOf(share),
        ])}
      />
    </Section>
  );
}

function budgetRows(
  path: string,
  whose: string,
  { hours, per, spent, renewsAt, partial }: BudgetView,
): ReactNode[][] {
  return Object.entries(hours).map(([resource, all]) => [
    <>
      <QueueLink path={path} />, {whose}
    </>,
    resourceName(resource),
    <div className="against">
      {formatHours(resource, amountOf(spent, resource))}
      {partial && ' or more'} of {formatHours(resource, all)} a {per}
      <Meter used={amountOf(spent, resource)} total={all} />
    </div>,
    time(renewsAt),
  ]);
}

interface BudgetsProps {
  name: string;
  shares: Share[];
  queues: QueueView[];
  /** Whether the reader is told what this user has spent. */
  isTold: boolean;
}

/** The user's own budgets, and the shared ones of the queues that their work is in or under. */
export function UserBudgets({ name, shares, queues, isTold }: BudgetsProps): ReactNode {
  const rows = queues.flatMap(({ path, budget, userBudget }) => {
    const hasWork = shares.some(({ queue }) => `${queue.path}.`.startsWith(`${path}.`));
    const own = userBudget && Object.hasOwn(userBudget.users, name) ? userBudget.users[name] : undefined;
    return [
      ...(userBudget && isTold && (own ?? hasWork)
        ? budgetRows(path, 'own', { ...userBudget, spent: own?.spent ?? {} })
        : []),
      ...(budget && hasWork ? budgetRows(path, 'shared', budget) : []),
    ];
  });
  const isWithheld = !isTold && queues.some(({ userBudget }) => userBudget);
  if (rows.length === 0 && !isWithheld) return null;
  return (
    <Section title="Budgets">
      {rows.length > 0 && <Table head={['Budget', 'Resource', 'Spent', 'Renews']} rows={rows} />}
      {isWithheld && <p className="muted">Only admins and auditors see what another user has spent.</p>}
    </Section>
  );
}
