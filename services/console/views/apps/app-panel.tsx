import type { ReactNode } from 'react';
import type { Answers } from '#contracts';
import { useRead } from '../../data/reads';
import { Facts, State, Table } from '../../parts/details';
import { amounts, number, time } from '../../parts/format';
import { Link, Open } from '../../parts/link';
import { Loaded } from '../../parts/loaded';
import { Panel, Section } from '../../parts/page';
import { Story } from '../../parts/story';
import { AppContainers } from './app-containers';
import { Reasons, waits } from './reasons';

function AppDetails({ app, tasks = [] }: Answers['app.get']): ReactNode {
  return (
    <>
      <Facts
        facts={{
          State: <State state={app.state} />,
          Message: app.message,
          Name: app.name === app.id ? undefined : app.name,
          User: app.user,
          Queue: <Open view="queues" id={app.queue} />,
          Reservation: app.reservation && <Open view="reservations" id={app.reservation} />,
          After: app.after?.map((id) => (
            <div key={id}>
              <Open view="apps" id={id} />
            </div>
          )),
          Priority: app.priority,
          Tags: app.tags.join(', '),
          Submitted: time(app.submittedAt),
          Ended: app.endedAt && time(app.endedAt),
          'Lifetime ends': app.expiresAt && time(app.expiresAt),
          Uses: app.running > 0 ? amounts(app.used) : undefined,
          Holds: Object.keys(app.held).length > 0 ? amounts(app.held) : undefined,
          Log: (
            <Link view="events" params={{ app: app.id }}>
              Its events
            </Link>
          ),
        }}
      />
      {waits(app) && <Reasons id={app.id} />}
      <Section title="Tasks">
        <Table
          head={['Task', 'Each', 'Waiting', 'Running', 'Done', 'Failed']}
          rows={tasks.map(({ name, resources, pending, blocked, delayed, running, done, failed }) => [
            name,
            amounts(resources),
            `${number(pending)}${delayed ? ` (+${number(delayed)} to retry)` : ''}${blocked ? ` (+${number(blocked)} after dependencies)` : ''}`,
            ...[running, done, failed].map(number),
          ])}
        />
      </Section>
      {app.startedAt && <AppContainers app={app.id} />}
      <Story of={{ app: app.id }} />
    </>
  );
}

export function AppPanel({ id }: { id: string }): ReactNode {
  const found = useRead('app.get', { id });
  return (
    <Panel kind="App" title={id}>
      <Loaded from={found}>{({ app, tasks }) => <AppDetails app={app} tasks={tasks} />}</Loaded>
    </Panel>
  );
}
