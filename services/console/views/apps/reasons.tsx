import type { ReactNode } from 'react';
import type { AppView, Estimate, Outlook } from '#contracts';
import { useMoment } from '../../data/moment';
import { useRead } from '../../data/reads';
import { Facts } from '../../parts/details';
import { counted, duration, time } from '../../parts/format';
import { LinkedText } from '../../parts/linked-text';
import { Loaded } from '../../parts/loaded';
import { Section } from '../../parts/page';

const bases: Record<Estimate['basis'], string> = {
  room: 'since nothing has to end first',
  stated: 'if the work before it takes its stated run time',
  history: 'if the work before it takes as long as like jobs did',
};

const waits = ({ pending, delayed = 0, blocked }: AppView): boolean =>
  pending + delayed > 0 || blocked !== undefined;

function estimateText({ startsAt, basis }: Estimate, nowMs: number): string {
  const ms = Date.parse(startsAt) - nowMs;
  return `${ms < 60_000 ? 'Within a minute' : `In about ${duration(ms)}`}, at ${time(startsAt)}, ${bases[basis]}`;
}

function PlaceInLine({ ahead, estimate, noEstimate }: Outlook): ReactNode {
  const { nowMs } = useMoment();
  return (
    <Facts
      facts={{
        'Ahead of it': ahead === undefined ? undefined : counted(ahead, 'ask'),
        'Should start': estimate && estimateText(estimate, nowMs),
        'No estimate': noEstimate?.message,
      }}
    />
  );
}

/** Why a live app waits and for how long, and its warnings of idle GPUs. */
export function Reasons({ app }: { app: AppView }): ReactNode {
  const { id, user, after = [] } = app;
  const why = useRead('app.why', { id, outlook: false });
  // The forecast may take a second, which the reasons need not wait for.
  const outlook = useRead('app.why', { id }, { enabled: waits(app) });
  return (
    <>
      {why.data?.idle && (
        <Section title="Idle GPUs">
          {why.data.idle.map(({ container, message }) => (
            <p className="banner" key={container}>
              <LinkedText text={message} />
            </p>
          ))}
        </Section>
      )}
      {waits(app) && (
        <Section title="Why it waits">
          <Loaded from={why}>
            {({ reasons }) =>
              reasons.map(({ code, task, message, behind }) => (
                <p className="banner" key={`${task} ${code}`}>
                  <strong>{code}</strong> {task && <span className="muted">for {task}</span>}
                  <br />
                  <LinkedText
                    text={message}
                    names={{ user: [user], app: behind ? [...after, behind] : after }}
                  />
                </p>
              ))
            }
          </Loaded>
          {outlook.data && <PlaceInLine {...outlook.data} />}
        </Section>
      )}
    </>
  );
}
