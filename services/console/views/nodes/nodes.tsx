import type { ReactNode } from 'react';
import type { NodeView, Request } from '#contracts';
import { useAddress } from '../../data/address';
import { useList } from '../../data/reads';
import { colorOfUser, seriesColors } from '../../parts/colors';
import { Choice, Filter } from '../../parts/controls';
import { Legend } from '../../parts/details';
import { counted } from '../../parts/format';
import { Grid, useSort } from '../../parts/grid';
import { Empty, Loaded } from '../../parts/loaded';
import { Page } from '../../parts/page';
import { columns } from './node-columns';
import { NodePanel } from './node-panel';
import type { ShownState } from './node-state';
import { Sums } from './node-sums';
import '../../styles/nodes.css';

type Asked = Request<'node.list'>;

const pageRows = 100;
const states: ShownState[] = [
  'running',
  'not accepting',
  'silent',
  'unhealthy',
  'draining',
  'drained',
  'lost',
];

/** The server searches and sorts, and refuses a state or an order that it does not know. */
function useRequest(): Asked {
  const { find, state, only } = useAddress().params;
  const { key, descending } = useSort('id')!;
  const runs = state === 'running' || state === 'not accepting';
  return {
    search: find,
    state: runs ? 'running' : (state as Asked['state']),
    accepting: runs ? state === 'running' : undefined,
    problem: only === 'problem' || undefined,
    maintenance: only === 'maintenance' || undefined,
    sort: key as Asked['sort'],
    descending,
    limit: pageRows,
    gpus: true,
    sums: true,
  };
}

/** The legend of users' colours, shown while there are few enough to tell apart. */
function GpuUsers({ nodes }: { nodes: NodeView[] }): ReactNode {
  const tenants = nodes.flatMap(({ gpus = [] }) => gpus).flatMap((gpu) => gpu.tenants);
  const users = [...new Set(tenants.map(({ user }) => user))].sort();
  if (users.length === 0 || users.length > seriesColors) return null;
  return <Legend entries={users.map((user) => [user, colorOfUser(user)])} />;
}

export function Nodes(): ReactNode {
  const { id, find, state = '', only = '' } = useAddress().params;
  const list = useList('node.list', useRequest(), (page) => page.nodes);
  const { sums, refused = [] } = list.first ?? {};
  return (
    <Page
      title="Nodes"
      summary={sums && counted(sums.nodes, 'node')}
      controls={
        <>
          <Filter label="Search" param="find" />
          <Choice
            label="State"
            param="state"
            value={state}
            options={['', ...states].map((one) => [one, one || 'Any state'])}
          />
          <Choice
            label="Problem or maintenance"
            param="only"
            value={only}
            options={[
              ['', 'All nodes'],
              ['problem', 'With a problem'],
              ['maintenance', 'With maintenance'],
            ]}
          />
        </>
      }
      panel={id && <NodePanel key={id} id={id} />}
    >
      <Loaded from={list}>
        {(nodes) => (
          <>
            {refused[0] && (
              <p className="banner">
                Heartbeats of {counted(refused.length, 'node')} were refused. {refused[0].node}:{' '}
                {refused[0].message}
              </p>
            )}
            {sums && nodes.length > 0 && <Sums sums={sums} />}
            <Grid
              label="Nodes"
              columns={columns}
              rows={nodes}
              idOf={(node) => node.id}
              defaultSort="id"
              sortedByServer
              more={list.more}
              empty={
                find || state || only ? (
                  <Empty title="No node matches" />
                ) : (
                  <Empty title="No nodes">
                    Add a machine with <code>allot agent --node NAME</code>.
                  </Empty>
                )
              }
            />
            <GpuUsers nodes={nodes} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
