import { type EventRule, onClaim } from '../rule';

/** Nothing is granted, and no room is held, where it could still be running when an outage begins. */
export const endsBeforeMaintenance = onClaim(({ config }, { event, task, node }) => {
  const toStop = task.command ? Math.max(60, config.preemption.grace + 30) : 0;
  const goneAtMs = event.atMs + ((task.maxRuntime ?? Infinity) + toStop) * 1000;
  const outage = node.outages?.find(
    ({ part, fromMs, begun }) =>
      (!part || event.devices?.[part.device]?.includes(part.instance)) && (begun || fromMs < goneAtMs),
  );
  return outage && `${event.app} would run into window ${outage.window} of ${event.node}`;
});

/** A window begins and is over no earlier than it was planned to, and the node does not come back within one. */
export const maintenanceOnTime: EventRule = ({ nodes }, event) => {
  const outages = ('node' in event && nodes.get(event.node)?.outages) || [];
  if (
    event.type === 'maintenance.started' &&
    !outages.some(({ window, fromMs }) => window === event.cause && fromMs <= event.atMs)
  )
    return `window ${event.cause} is not due`;
  if (
    event.type === 'maintenance.ended' &&
    event.by === undefined &&
    !outages.some(({ window, toMs }) => window === event.window && toMs <= event.atMs)
  )
    return `window ${event.window} is not over`;
  return event.type === 'node.revived' && outages.some(({ part, begun }) => begun && !part)
    ? `${event.node} is still in maintenance`
    : undefined;
};
