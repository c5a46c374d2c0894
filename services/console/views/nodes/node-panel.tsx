import type { ReactNode } from 'react';
import type { ContainerView, NodeView } from '#contracts';
import { Facts, State, Table } from '../../parts/details';
import { amounts, inline, number, quantity, time } from '../../parts/format';
import { Link, Open } from '../../parts/link';
import { Loaded } from '../../parts/loaded';
import { Section } from '../../parts/page';
import { Story } from '../../parts/story';
import { GpuCell } from './gpu-strip';
import { gpusOf } from './gpus';
import { useContainersOn } from './node-containers';
import { shownStateOf } from './node-state';

function Tenants({ node, containers }: { node: NodeView; containers: ContainerView[] }): ReactNode {
  const gpus = gpusOf(node, containers);
  return (
    <>
      {gpus.length > 0 && (
        <Section title="GPUs">
          <Table
            head={['', 'GPU', 'Used by']}
            rows={gpus.map((gpu) => [
              <GpuCell gpu={gpu} />,
              gpu.tenants.length > 0 ? gpu.index : <span className="muted">idle</span>,
              gpu.tenants.map(({ container, share, memory }) => (
                <div key={container.id}>
                  <Open view="apps" id={container.app} />{' '}
                  <span className="muted">
                    {container.user} · share {number(share)}
                    {memory > 0 && ` · ${quantity('memory', memory)}`}
                  </span>
                </div>
              )),
            ])}
          />
        </Section>
      )}
      <Section title="Containers">
        <Table
          head={['App', 'State', 'Resources']}
          rows={containers.map(({ app, state, preemptAt, resources }) => [
            <Open view="apps" id={app} />,
            <State state={preemptAt ? 'warned' : state} />,
            amounts(resources),
          ])}
        />
        {containers.length < node.containers && <p className="muted">Of {number(node.containers)} in all.</p>}
      </Section>
    </>
  );
}

function commandsText({ agent, runsFor }: NodeView): string {
  if (!agent) return 'no';
  return !runsFor || runsFor.includes('*') ? 'yes' : `only for ${['admins', ...runsFor].join(', ')}`;
}

export function NodeDetails({ node }: { node: NodeView }): ReactNode {
  const containers = useContainersOn(node);
  return (
    <>
      <Facts
        facts={{
          State: <State state={shownStateOf(node)} />,
          Problem: node.problem,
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
          Log: (
            <Link view="events" params={{ node: node.id }}>
              Its events
            </Link>
          ),
        }}
      />
      {node.stuck && (
        <Section title="Stuck, though told to stop">
          <Table
            head={['Container', 'App', 'Resources', 'Since']}
            rows={node.stuck.map(({ container, app, resources, since }) => [
              container,
              <Open view="apps" id={app} />,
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
      <Loaded from={containers}>{(found) => <Tenants node={node} containers={found} />}</Loaded>
      {node.holds.length > 0 && (
        <Section title="Held room">
          <Table
            head={['For', 'Resources', 'Since']}
            rows={node.holds.map(({ app, reservation, resources, since }) => [
              app ? <Open view="apps" id={app} /> : <Open view="reservations" id={reservation!} />,
              amounts(resources),
              time(since),
            ])}
          />
        </Section>
      )}
      <Story of={{ node: node.id }} />
    </>
  );
}
