import { isRunning, partitionOf } from '../ledger';
import { ceilingOf } from '../queue-ceiling';
import { onGrant } from '../rule';
import { acrossInstances, tallyOf } from '../tally';

/** A maximum may fall below what a queue holds, but no grant takes it, or a queue above it, past one. */
export const queueMax = onGrant((ledger, { app, node, taken }) => {
  const nodes = new Map([...ledger.nodes].filter(([, other]) => partitionOf(other) === partitionOf(node)));
  const running = [...nodes.values()].filter(isRunning);
  const total = acrossInstances(running.map(({ description }) => tallyOf(description.capacity)));
  const containers = ledger.containers().filter((container) => nodes.has(container.node));
  const keys = ledger.config.counted === 'all' ? [...acrossInstances([taken]).keys()] : ['memory'];

  for (const names = app.queue.split('.'); names.length > 0; names.pop()) {
    const path = names.join('.');
    const under = containers.filter(({ app: id }) => `${ledger.apps.get(id)?.queue}.`.startsWith(`${path}.`));
    const used = acrossInstances([taken, ...under.map((container) => container.taken)]);
    const over = keys.find((key) => (used.get(key) ?? 0) > ceilingOf(ledger.config, path, total, key));
    if (over) return `${path} passes its maximum of ${over}`;
  }
  return undefined;
});
