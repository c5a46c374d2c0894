import { type ReactNode, useMemo } from 'react';
import { useAddress } from '../../data/address';
import { Choice, Filter } from '../../parts/controls';
import { resourceName, resourcesOf } from '../../parts/format';
import { Empty, Loaded } from '../../parts/loaded';
import { Page, Panel } from '../../parts/page';
import '../../styles/usage.css';
import { Downloads } from './downloads';
import { labelOf } from './figures';
import { writtenPeriodOf } from './period';
import { PeriodFields } from './period-fields';
import { UsageCharts } from './usage-charts';
import { UsageDetails } from './usage-panel';
import { UsageTable, UsageTotals, idOf } from './usage-table';
import { type Measured, timeZone, useUsage } from './use-usage';

const groupings = ['queue', 'user', 'workflow'] as const;
const fullTime = new Intl.DateTimeFormat(undefined, {
  dateStyle: 'medium',
  timeStyle: 'medium',
  hourCycle: 'h23',
});

const Time = ({ at }: { at: string }): ReactNode => (
  <time dateTime={at}>{fullTime.format(new Date(at))}</time>
);

function Report({
  usage,
  resource,
  stale,
}: {
  usage: Measured;
  resource: string;
  stale: boolean;
}): ReactNode {
  return (
    <>
      <div className="period">
        <p className="muted">
          {usage.user === undefined ? 'From' : `Only the work of ${usage.user}, from`}{' '}
          <Time at={usage.from} /> to <Time at={usage.to} /> ({timeZone})
        </p>
        <Downloads usage={usage} stale={stale} />
      </div>
      {usage.rows.length === 0 ? (
        <div className="card">
          <Empty title="Nothing ran in this period" />
        </div>
      ) : (
        <>
          <UsageTotals usage={usage} resource={resource} />
          <UsageCharts usage={usage} resource={resource} />
          <UsageTable usage={usage} resource={resource} />
        </>
      )}
    </>
  );
}

export function Usage(): ReactNode {
  const { params } = useAddress();
  const { user, queue, workflow, id } = params;
  const by = groupings.find((one) => one === params.by) ?? 'queue';
  const period = writtenPeriodOf(params);
  const query = useUsage({ by, user, queue, workflow }, period);
  const { data } = query;
  const resources = useMemo(() => {
    const keys = new Set(data?.rows.flatMap(({ hours }) => Object.keys(hours)));
    return resourcesOf(Object.fromEntries([...keys].map((key) => [key, 1])));
  }, [data]);
  const resource = resources.find((key) => key === params.resource) ?? resources[0] ?? 'memory';
  const open = data?.rows.find((row) => idOf(row) === id);
  return (
    <Page
      title="Usage"
      controls={
        <>
          <Filter label="User" param="user" />
          <Filter label="Queue" param="queue" />
          <Filter label="Workflow" param="workflow" />
          {resources.length > 0 && (
            <Choice
              label="Resource"
              param="resource"
              value={resource}
              options={resources.map((key) => [key, resourceName(key)])}
            />
          )}
          <Choice label="Group" param="by" value={by} options={groupings.map((one) => [one, `By ${one}`])} />
        </>
      }
      panel={
        id &&
        data && (
          <Panel key={id} kind="Usage of" title={labelOf(data.by, id.trim())}>
            {open ? (
              <UsageDetails by={data.by} row={open} />
            ) : (
              <Empty title="It used nothing in this period" />
            )}
          </Panel>
        )
      }
    >
      <div className="scrolling usage">
        <PeriodFields period={period} />
        <Loaded from={query}>
          {(usage) => <Report usage={usage} resource={resource} stale={query.isPlaceholderData} />}
        </Loaded>
      </div>
    </Page>
  );
}
