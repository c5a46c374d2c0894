import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { LoggedEvent } from '#contracts';
import { call } from '../../data/api';
import { Facts } from '../../parts/details';
import { time } from '../../parts/format';
import { AppLink, Link, NodeLink, QueueLink, ReservationLink, UserLink, VersionLink } from '../../parts/link';
import { Empty, Loaded } from '../../parts/loaded';
import { Panel, Section } from '../../parts/page';
import { Story } from '../../parts/story';

type Named = Partial<
  Record<'app' | 'node' | 'queue' | 'reservation' | 'user' | 'by', string> &
    Record<'cause' | 'configVersion', number>
>;

function EventDetails({ event }: { event: LoggedEvent }): ReactNode {
  const { app, node, queue, reservation, user, by, cause, configVersion } = event as Named;
  const version = event.type === 'config.applied' ? event.version : configVersion;
  return (
    <>
      <Facts
        facts={{
          Type: event.type,
          At: (
            <>
              {time(event.at)} · <Link params={{ at: event.seq }}>Go to this moment</Link>
            </>
          ),
          'Caused by': cause ? <Link params={{ id: cause }}>Event {cause}</Link> : undefined,
          By: by && <UserLink name={by} />,
          User: user && <UserLink name={user} />,
          App: app && <AppLink id={app} />,
          Node: node && <NodeLink id={node} />,
          Queue: queue && <QueueLink path={queue} />,
          Reservation: reservation && <ReservationLink id={reservation} />,
          Configuration: version ? <VersionLink version={version} /> : undefined,
        }}
      />
      <Story of={{ event: event.seq }} />
      <Section title="As logged">
        <pre className="code">{JSON.stringify(event, null, 2)}</pre>
      </Section>
    </>
  );
}

export function EventPanel({ id }: { id: string }): ReactNode {
  const found = useQuery({
    queryKey: ['event', id],
    queryFn: ({ signal }) => call('audit.log', { from: Number(id), to: Number(id) }, signal),
  });
  return (
    <Panel kind="Event" title={id}>
      <Loaded from={found}>
        {({ events: [event] }) =>
          event ? <EventDetails event={event} /> : <Empty title="There is no such event" />
        }
      </Loaded>
    </Panel>
  );
}
