import type { ReactNode } from 'react';
import type { Outcome, Step } from '../data/steps';
import { type Field, withLabel } from './action-fields';
import { State } from './details';
import { number } from './format';

interface Props {
  steps: Step[];
  outcomes: ReadonlyMap<Step, Outcome>;
  fields: Field[];
}

function OutcomeText({ outcome, fields }: { outcome: Outcome; fields: Field[] }): ReactNode {
  if (outcome.state !== 'done')
    return (
      <p className="banner" role="alert">
        {withLabel(outcome.text, fields)}
        {outcome.state === 'unknown' &&
          ' It may have been done all the same. "Try again" cannot do it twice.'}
      </p>
    );
  return (
    <>
      <div>{outcome.text}</div>
      {outcome.warnings?.map((warning) => (
        <p key={warning} className="banner">
          {withLabel(warning, fields)}
        </p>
      ))}
    </>
  );
}

/** Of several steps, those that need attention come first. */
export function Outcomes({ steps, outcomes, fields }: Props): ReactNode {
  if (outcomes.size === 0) return null;
  if (steps.length === 1) return <OutcomeText outcome={outcomes.get(steps[0]!)!} fields={fields} />;
  const inState = (state?: string): Step[] => steps.filter((step) => outcomes.get(step)?.state === state);
  const done = inState('done');
  return (
    <>
      <strong>
        {number(done.length)} of {number(steps.length)} done
      </strong>
      <ul className="bounded outcomes" tabIndex={0} aria-label="Outcomes">
        {[...inState('unknown'), ...inState('refused'), ...done, ...inState()].map((step) => {
          const outcome = outcomes.get(step);
          return (
            <li key={step.target}>
              <div>
                <span className="name">{step.target}</span> <State state={outcome?.state ?? 'not sent'} />
              </div>
              {outcome && <OutcomeText outcome={outcome} fields={fields} />}
            </li>
          );
        })}
      </ul>
    </>
  );
}
