import { ceilingOf, queuesDownTo, acrossInstances, tallyOf } from '#lib/grant-arithmetic';
import { isRunning, isUnder, partitionOf } from '../ledger';
import { onGrant } from '../rule';

/**
 * A maximum may fall below what a queue holds, but no grant takes it, or a queue above it, past one. Borrowed
 * room is bound by the partition alone. A draining node is as large as what runs on it.
 */
export const queueMax = onGrant((ledger, { app, task, node, taken }) => {
  const { config } = ledger;
  const partition = partitionOf(node);
  const nodes = new Map([...ledger.nodes].filter(([, other]) => partitionOf(other) === partition));
  const containers = ledger.containers().filter((container) => nodes.has(container.node));
  const total = acrossInstances([
    ...[...nodes.values()].filter(isRunning).map(({ description }) => tallyOf(description.capacity)),
    ...containers.filter((container) => nodes.get(container.node)!.drain).map((container) => container.taken),
  ]);
  const keys = config.counted === 'all' ? [...acrossInstances([taken]).keys()] : ['memory'];
  const borrowed = partition !== (task.partition ?? '');
  const levels = borrowed ? [{ path: 'root', rules: {} }] : queuesDownTo(config, app.queue);

  for (; levels.length > 0; levels.pop()) {
    const { path } = levels.at(-1)!;
    const under = containers.filter(({ app: id }) => isUnder(ledger.apps.get(id)!.queue, path));
    const used = acrossInstances([taken, ...under.map((container) => container.taken)]);
    const over = keys.find(
      (key) =>
        (used.get(key) ?? 0) >
        ceilingOf(config, levels, partition, key.replace('[]', ''), total.get(key) ?? 0),
    );
    if (over) return `${path} passes its maximum of ${over}`;
  }
  return undefined;
});
