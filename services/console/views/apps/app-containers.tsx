import { type ReactNode, useState } from 'react';
import type { AppView, ContainerView, TaskView } from '#contracts';
import { Refused } from '../../data/api';
import { useMoment } from '../../data/moment';
import { type List, useList } from '../../data/reads';
import { State, Table } from '../../parts/details';
import { time } from '../../parts/format';
import { NodeLink } from '../../parts/link';
import { Loaded } from '../../parts/loaded';
import { Section } from '../../parts/page';
import { ContainerUsage } from './container-usage';
import { Output } from './output';
import { clock, secondsRun } from './run-time';

const pageContainers = 50;

function statusText({ preemptAt, idle, exitCode, error }: ContainerView): string {
  if (preemptAt) return `until ${time(preemptAt)}`;
  if (idle) return `GPUs idle since ${time(idle.since)}`;
  return error ?? (exitCode === undefined ? '' : `code ${exitCode}`);
}

/** Those in memory, and then the archived ones, which not everybody may see. */
function useContainers(app: string): List<ContainerView> & { isPartial: boolean } {
  const body = { app, limit: pageContainers };
  const held = useList('container.list', body, (page) => page.containers);
  const archived = useList('container.list', { ...body, archived: true }, (page) => page.containers);
  const isPartial = archived.error instanceof Refused && archived.error.code === 'forbidden';
  const all = held.data && [...held.data, ...(held.more ? [] : (archived.data ?? []))];
  const isAwaited = all?.length === 0 && !archived.data && !isPartial;
  return {
    ...held,
    data: all && !isAwaited ? [...new Map(all.map((one) => [one.id, one])).values()] : undefined,
    error: held.error ?? (isAwaited ? archived.error : null),
    more: held.more ?? archived.more,
    isPartial,
  };
}

export function AppContainers({ app, tasks }: { app: AppView; tasks: TaskView[] }): ReactNode {
  const list = useContainers(app.id);
  const [chosen, choose] = useState<string>();
  const { at, nowMs } = useMoment();
  const shown =
    list.data?.find(({ id }) => id === chosen) ??
    list.data?.find(({ state }) => state === 'running') ??
    list.data?.findLast(({ reason, exitCode }) => reason === app.reason && exitCode === app.exitCode) ??
    list.data?.at(-1);
  const rowOf = (container: ContainerView): ReactNode[] => [
    <button
      className="plain"
      aria-pressed={container === shown}
      title="Show its usage and output"
      onClick={() => choose(container.id)}
    >
      {container.id}
    </button>,
    `${container.task} ${container.index}${container.attempt > 1 ? `, attempt ${container.attempt}` : ''}`,
    <NodeLink id={container.node} />,
    clock(secondsRun(container, nowMs)),
    <>
      <State state={container.preemptAt ? 'warned' : (container.reason ?? container.state)} />{' '}
      <span className="muted">{statusText(container)}</span>
    </>,
  ];
  return (
    <>
      <Section title="Containers">
        <Loaded from={list}>
          {(containers) => (
            <div className="bounded">
              <Table head={['Container', 'Task', 'Node', 'Time', 'State']} rows={containers.map(rowOf)} />
              {list.more && <button onClick={list.more}>Show more</button>}
            </div>
          )}
        </Loaded>
        {list.isPartial && (
          <p className="muted">This is another user's app, so its archived containers are left out.</p>
        )}
      </Section>
      {shown && <ContainerUsage container={shown} task={tasks.find(({ name }) => name === shown.task)} />}
      {shown && (
        <Section title={`Output of ${shown.id}`}>
          {at !== undefined && (
            <p className="muted">Output is not in the log, so this is all that its agent has now.</p>
          )}
          <Output key={shown.id} id={shown.id} />
        </Section>
      )}
    </>
  );
}
