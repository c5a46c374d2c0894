import type { ReactNode } from 'react';
import type { Answers, AppView } from '#contracts';
import { useMoment } from '../../data/moment';
import { useRead } from '../../data/reads';
import { useRights } from '../../data/rights';
import { Facts, State } from '../../parts/details';
import { amounts, time } from '../../parts/format';
import { Link, QueueLink, ReservationLink, UserLink } from '../../parts/link';
import { Loaded } from '../../parts/loaded';
import { Panel } from '../../parts/page';
import { Story } from '../../parts/story';
import { AppActions } from './app-actions';
import { AppContainers } from './app-containers';
import { AppTasks, useTasks } from './app-tasks';
import { Dependencies } from './dependencies';
import { Reasons } from './reasons';
import { clock, secondsRun } from './run-time';

function AppFacts({ app }: { app: AppView }): ReactNode {
  const [{ nowMs }, { auditor }] = [useMoment(), useRights()];
  const waited = clock(secondsRun({ startedAt: app.submittedAt, endedAt: app.startedAt }, nowMs));
  return (
    <Facts
      facts={{
        State: <State state={app.state} />,
        Message: app.message,
        Name: app.name === app.id ? undefined : app.name,
        User: <UserLink name={app.user} />,
        Queue: <QueueLink path={app.queue} />,
        Reservation: app.reservation && <ReservationLink id={app.reservation} />,
        Priority: app.priority,
        Tags: app.tags.join(', '),
        Submitted: time(app.submittedAt),
        Started: app.startedAt && `${time(app.startedAt)}, after ${waited}`,
        Ended: app.endedAt && time(app.endedAt),
        'Run time': clock(secondsRun(app, nowMs)),
        'Lifetime ends': app.expiresAt && time(app.expiresAt),
        Uses: app.running > 0 ? amounts(app.used) : undefined,
        Holds: Object.keys(app.held).length > 0 ? amounts(app.held) : undefined,
        Log: auditor ? (
          <Link view="events" params={{ app: app.id }}>
            Its events
          </Link>
        ) : undefined,
      }}
    />
  );
}

function AppDetails({ app, tasks: held }: Answers['app.get']): ReactNode {
  const described = useTasks(app.id, held);
  const hasEnded = app.endedAt !== undefined;
  return (
    <>
      <AppActions apps={[app]} />
      <AppFacts app={app} />
      {!hasEnded && <Reasons app={app} />}
      <Dependencies app={app} />
      <AppTasks {...described} hasEnded={hasEnded} />
      {app.startedAt && <AppContainers app={app} tasks={described.tasks} />}
      <Story of={{ app: app.id }} owner={app.user} />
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
