import type { ReactNode } from 'react';
import type { MaintenanceView, NodeView } from '#contracts';
import { useRead } from '../../data/reads';
import { useRights } from '../../data/rights';
import { Facts, State, Table } from '../../parts/details';
import { amounts, inline, time } from '../../parts/format';
import { AppLink, Link, ReservationLink, UserLink } from '../../parts/link';
import { Empty, Loaded } from '../../parts/loaded';
import { Panel, Section } from '../../parts/page';
import { Story } from '../../parts/story';
import { devicesText } from './node-notes';
import { NodeActions } from './node-actions';
import { shownStateOf } from './node-state';
import { Tenants } from './node-tenants';

function Maintenance({ windows }: { windows: MaintenanceView[] }): ReactNode {
  return (
    <Section title="Maintenance">
      <Table
        head={['What', 'When', 'Why']}
        rows={windows.map(({ state, at, until, reason, devices, by }) => [
          <>
            <div>{devices ? devicesText(devices) : 'Whole node'}</div>
            <span className="tag">{state === 'started' ? 'under way' : 'planned'}</span>
          </>,
          <>
            <div>From {time(at)}</div>
            until {until ? time(until) : 'revived'}
          </>,
          <>
            <div>{reason}</div>
            by <UserLink name={by} />
          </>,
        ])}
      />
    </Section>
  );
}

function commandsText({ agent, runsFor }: NodeView): string {
  if (!agent) return 'no';
  return !runsFor || runsFor.includes('*') ? 'yes' : `only for ${['admins', ...runsFor].join(', ')}`;
}

function NodeDetails({ node }: { node: NodeView }): ReactNode {
  const { auditor } = useRights();
  return (
    <>
      <NodeActions node={node} />
      <Facts
        facts={{
          State: <State state={shownStateOf(node)} />,
          Problem: node.problem,
          'Taken out by the node': node.devicesOut && devicesText(node.devicesOut),
          'Drain ends': node.drainUntil && time(node.drainUntil),
          Partition: node.partition,
          Rack: node.rack,
          Address: node.address,
          Attributes: Object.keys(node.attributes).length > 0 ? inline(node.attributes) : undefined,
          'Runs commands': commandsText(node),
          Features: node.features?.join(', '),
          Total: amounts(node.total),
          Used: amounts(node.used),
          Free: amounts(node.free),
          Log: auditor ? (
            <Link view="events" params={{ node: node.id }}>
              Its events
            </Link>
          ) : undefined,
        }}
      />
      {node.maintenance && <Maintenance windows={node.maintenance} />}
      {node.stuck && (
        <Section title="Stuck, though told to stop">
          <Table
            head={['Container', 'App', 'Resources', 'Since']}
            rows={node.stuck.map(({ container, app, resources, since }) => [
              container,
              <AppLink id={app} />,
              amounts(resources),
              time(since),
            ])}
          />
        </Section>
      )}
      {node.enforces && (
        <Section title="What it enforces">
          <Table
            head={['Limit', 'By']}
            rows={Object.entries(node.enforces).map(([limit, means]) => [
              limit,
              means === 'none' ? 'not enforced' : means,
            ])}
          />
        </Section>
      )}
      <Tenants node={node} />
      {node.holds.length > 0 && (
        <Section title="Held room">
          <Table
            head={['For', 'Resources', 'Since']}
            rows={node.holds.map(({ app, reservation, resources, since }) => [
              app ? <AppLink id={app} /> : <ReservationLink id={reservation!} />,
              amounts(resources),
              time(since),
            ])}
          />
        </Section>
      )}
    </>
  );
}

/** It asks for its node itself, which the list may have filtered out or not reached. A removed node keeps its story. */
export function NodePanel({ id }: { id: string }): ReactNode {
  const found = useRead('node.list', { id, gpus: true, users: true });
  return (
    <Panel kind="Node" title={id}>
      <Loaded from={found}>
        {({ nodes: [node] }) =>
          node ? <NodeDetails node={node} /> : <Empty title="There is no such node at this moment" />
        }
      </Loaded>
      <Story of={{ node: id }} />
    </Panel>
  );
}
