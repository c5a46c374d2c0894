import type { ReactNode } from 'react';
import type { AppView } from '#contracts';
import { refreshMs, useRead } from '../../data/reads';
import { useStayedVisible } from '../../parts/stayed-visible';
import { Loaded } from '../../parts/loaded';
import { Section } from '../../parts/page';

export const waits = ({ pending, delayed = 0, blocked }: AppView): boolean =>
  pending + delayed > 0 || blocked !== undefined;

/** The first reason, for a row of the list. */
export function FirstReason({ id }: { id: string }): ReactNode {
  const { data, error } = useRead(
    'app.why',
    { id, outlook: false },
    { enabled: useStayedVisible(), everyMs: 3 * refreshMs },
  );
  const reason = data?.reasons[0];
  if (!reason) return <span className="muted">{error?.message}</span>;
  return (
    <span title={reason.message}>
      <span className="tag">{reason.code}</span> <span className="muted">{reason.message}</span>
    </span>
  );
}

export function Reasons({ id }: { id: string }): ReactNode {
  const why = useRead('app.why', { id });
  const { ahead, estimate, noEstimate } = why.data ?? {};
  return (
    <Section title="Why it waits">
      <Loaded from={why}>
        {({ reasons }) =>
          reasons.map(({ code, task, message }) => (
            <p className="banner" key={`${task} ${code}`}>
              <strong>{code}</strong> <span className="muted">for {task}</span>
              <br />
              {message}
            </p>
          ))
        }
      </Loaded>
      {ahead !== undefined && <p>{ahead} ask(s) are ahead of it.</p>}
      {estimate && (
        <p>
          It should start at {new Date(estimate.startsAt).toLocaleString()} (basis: {estimate.basis}).
        </p>
      )}
      {noEstimate && <p className="muted">No estimate. {noEstimate.message}</p>}
    </Section>
  );
}
