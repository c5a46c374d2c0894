import { type CommitRule, type EventRule, onClaim, onGrant } from '../rule';

/** An index runs once at a time, and again only if its last end said so. */
export const indexOnce = onGrant((ledger, { event, task }) => {
  const { wanted, attempts } = ledger.index(event);
  if (event.index >= task.count) return `index ${event.index} is beyond the count`;
  if (task.indexes?.includes(event.index) === false) return `index ${event.index} is not listed`;
  if (!wanted) return `index ${event.index} is running or finished`;
  return event.attempt === attempts + 1 ? undefined : `attempt ${event.attempt} follows ${attempts}`;
});

export const taskMayRun = onClaim((ledger, { event, app, task }) => {
  const running = (name: string): number =>
    ledger.containers().filter((container) => container.app === event.app && container.task === name).length;
  if (app.ended) return `${event.app} has ended`;
  if (app.paused) return `${event.app} is paused`;
  if (app.gate) return `${event.app} waits at its ${app.gate}`;
  if (app.master !== undefined && app.master !== task.name && running(app.master) === 0)
    return 'the master is not running';
  return running(task.name) >= (task.maxRunning ?? Infinity)
    ? `${task.name} passes its maxRunning`
    : undefined;
});

export const gangWhole: CommitRule = ({ partGranted: [gang] }) =>
  gang && `only a part of ${gang} has started`;

export const retries: EventRule = (ledger, event) => {
  if (event.type === 'retry.due')
    return event.atMs >= (ledger.index(event).retryAtMs ?? Infinity)
      ? undefined
      : `the retry of index ${event.index} is not due`;
  if (event.type !== 'container.ended' || event.nodeDied) return undefined;
  const container = ledger.container(event.container);
  if (!container) return undefined;
  const left = (ledger.task(container)?.retries ?? 0) - ledger.index(container).retriesUsed;
  if (event.outcome === 'retry' && left <= 0) return `index ${container.index} has no retry left`;
  return event.outcome === 'failed' && left > 0 ? `index ${container.index} had a retry left` : undefined;
};
