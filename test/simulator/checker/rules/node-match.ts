import { queuesDownTo } from '#audit/verify/arithmetic/queue-rules';
import { isRunning, partitionOf } from '../ledger';
import { onClaim } from '../rule';

export const nodeMatch = onClaim((ledger, { event, app, task, node }) => {
  const { config } = ledger;
  const { agent, attributes, rack, accepting, features = [], runsFor } = node.description;
  if (!isRunning(node)) return `${event.node} is not running`;
  if (task.command && !agent) return `${event.node} has no agent`;
  if (node.silent || accepting === false) return `${event.node} takes no new work`;
  if (task.features?.some((feature) => !features.includes(feature))) return `${event.node} lacks a feature`;
  const people = runsFor && [
    ...runsFor,
    'admin',
    ...config.admins.flatMap((entry) =>
      entry.startsWith('@') ? (config.groups[entry.slice(1)] ?? []) : entry,
    ),
  ];
  if (task.command && people && !people.includes(app.user) && !people.includes('*'))
    return `${event.node} does not run the commands of ${app.user}`;
  if (task.avoid?.includes(event.node)) return `${event.node} is avoided`;
  const isOwn = (other: { app: string; task: string; node: string }): boolean =>
    other.app === event.app && other.task === event.task && other.node === event.node;
  if (task.onePerNode && ledger.containers().some(isOwn)) return `${task.name} already runs on ${event.node}`;
  if (task.onePerNode && event.type === 'hold.placed' && [...ledger.holds.values()].some(isOwn))
    return `${task.name} already holds ${event.node}`;
  const { nodes = [], racks = [] } = task;
  const named =
    nodes.some((name) => `${event.node}:`.startsWith(`${name}:`)) || racks.some((name) => name === rack);
  if (task.relaxLocality === false && nodes.length + racks.length > 0 && !named)
    return `${event.node} is not among the task's nodes and racks`;
  const unmet = Object.entries(task.attributes ?? {}).find(
    ([key, allowed]) => !allowed.some((value) => value === attributes?.[key]),
  );
  return unmet && `${event.node} has the wrong ${unmet[0]}`;
});

/** A task runs in the partition that it asks for, if its queue may use that. Only workers borrow a shared one. */
export const partition = onClaim(({ config }, { event, app, task, node }) => {
  const [asked, given] = [task.partition ?? '', partitionOf(node)];
  const borrows = asked === '' && config.sharedPartitions.includes(given) && task.name !== app.master;
  if (given !== asked && !borrows) return `${event.node} is in another partition`;
  const allowed = queuesDownTo(config, app.queue).findLast(({ rules }) => rules.allowedPartitions)?.rules
    .allowedPartitions;
  return asked === '' || !allowed || allowed.includes('*') || allowed.includes(asked)
    ? undefined
    : `${app.queue} may not use ${asked}`;
});
