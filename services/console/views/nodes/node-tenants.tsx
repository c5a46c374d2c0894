import type { ReactNode } from 'react';
import type { GpuView, NodeView } from '#contracts';
import { useRead } from '../../data/reads';
import { State, Table } from '../../parts/details';
import { amounts, number, quantity } from '../../parts/format';
import { AppLink, QueueLink, UserLink } from '../../parts/link';
import { Loaded } from '../../parts/loaded';
import { Section } from '../../parts/page';
import { GpuCell, whyOut } from './gpu-strip';

function GpuTenants({ gpu }: { gpu: GpuView }): ReactNode {
  const out = whyOut(gpu);
  if (!out && gpu.tenants.length === 0) return <span className="muted">idle</span>;
  return (
    <>
      {out && <span className="tag">{out}</span>}
      {gpu.tenants.map(({ app, user, share, memory }, place) => (
        <div key={place}>
          <AppLink id={app} /> of <UserLink name={user} />{' '}
          <span className="muted">
            · share {number(share)}
            {memory ? ` · ${quantity('memory', memory)}` : ''}
          </span>
        </div>
      ))}
      {gpu.tenantsLeftOut && <div className="muted">And {number(gpu.tenantsLeftOut)} more.</div>}
    </>
  );
}

function Containers({ node }: { node: NodeView }): ReactNode {
  const running = useRead('container.list', { node: node.id, state: 'running' });
  const stopping = useRead('container.list', { node: node.id, state: 'stopping' }).data;
  return (
    <Loaded from={running}>
      {({ containers, next }) => (
        <>
          <Table
            head={['App', 'State', 'Resources']}
            rows={[...containers, ...(stopping?.containers ?? [])].map(
              ({ app, state, preemptAt, resources }) => [
                <AppLink id={app} />,
                <State state={preemptAt ? 'warned' : state} />,
                amounts(resources),
              ],
            )}
          />
          {(next ?? stopping?.next) && <p className="muted">Of {number(node.containers)} in all.</p>}
        </>
      )}
    </Loaded>
  );
}

/** Who has what on a node. */
export function Tenants({ node }: { node: NodeView }): ReactNode {
  const { gpus = [], users = [] } = node;
  return (
    <>
      {gpus.length > 0 && (
        <Section title="GPUs">
          <Table
            head={['GPU', 'Used by']}
            rows={gpus.map((gpu) => [
              <span className="gpus">
                <GpuCell gpu={gpu} /> {gpu.index}
              </span>,
              <GpuTenants gpu={gpu} />,
            ])}
          />
        </Section>
      )}
      {users.length > 0 && (
        <Section title="Users">
          <Table
            head={['User', 'Queue', 'Containers', 'Resources']}
            rows={users.map(({ user, queue, containers, used }) => [
              <UserLink name={user} />,
              <QueueLink path={queue} />,
              number(containers),
              amounts(used),
            ])}
          />
        </Section>
      )}
      <Section title="Containers">
        <Containers node={node} />
      </Section>
    </>
  );
}
