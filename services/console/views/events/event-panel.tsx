import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { LoggedEvent } from '#contracts';
import { call } from '../../data/api';
import { Facts } from '../../parts/details';
import { time } from '../../parts/format';
import { Link, Open } from '../../parts/link';
import { Empty, Loaded } from '../../parts/loaded';
import { Panel, Section } from '../../parts/page';
import { Story } from '../../parts/story';

function EventDetails({ event }: { event: LoggedEvent }): ReactNode {
  const { app, node, cause } = event as { app?: string; node?: string; cause?: number };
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
          'Caused by': cause && <Link params={{ id: cause }}>Event {cause}</Link>,
          App: app && <Open view="apps" id={app} />,
          Node: node && <Open view="nodes" id={node} />,
        }}
      />
      <Section title="As logged">
        <pre className="code">{JSON.stringify(event, null, 2)}</pre>
      </Section>
      <Story of={{ event: event.seq }} />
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
