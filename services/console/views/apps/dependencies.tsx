import type { ReactNode } from 'react';
import type { AppView } from '#contracts';
import { refreshMs, useRead } from '../../data/reads';
import { State } from '../../parts/details';
import { AppLink } from '../../parts/link';
import { Section } from '../../parts/page';
import { AppTable, useNewestApps } from './app-table';

/** Each state is a request, and an app may depend on a thousand others. */
const maxStates = 10;

function StateOf({ id }: { id: string }): ReactNode {
  const { data } = useRead('app.get', { id }, { everyMs: 3 * refreshMs });
  return data && <State state={data.app.state} />;
}

/** The apps that this one waits for, and those that wait for it. */
export function Dependencies({ app: { id, after = [] } }: { app: AppView }): ReactNode {
  const dependents = useNewestApps({ after: id });
  return (
    <>
      {after.length > 0 && (
        <Section title="Depends on">
          <ul className="bounded links">
            {after.map((other, place) => (
              <li key={other}>
                <AppLink id={other} /> {place < maxStates && <StateOf id={other} />}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {Boolean(dependents.data?.apps.length) && (
        <Section title="Apps that depend on it">
          <AppTable from={dependents} all={{ after: id }} />
        </Section>
      )}
    </>
  );
}
