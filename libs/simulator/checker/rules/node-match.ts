import { isRunning, partitionOf } from '../ledger';
import { onGrant } from '../rule';

export const nodeMatch = onGrant((_, { event, task, node }) => {
  const { agent, attributes } = node.description;
  if (!isRunning(node)) return `${event.node} is not running`;
  if (partitionOf(node) !== (task.partition ?? '')) return `${event.node} is in another partition`;
  if (task.command && !agent) return `${event.node} has no agent`;
  if (task.avoid?.includes(event.node)) return `${event.node} is avoided`;
  const unmet = Object.entries(task.attributes ?? {}).find(
    ([key, allowed]) => !allowed.some((value) => value === attributes?.[key]),
  );
  return unmet && `${event.node} has the wrong ${unmet[0]}`;
});
