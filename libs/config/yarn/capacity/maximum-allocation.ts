import type { Amounts } from '#contracts';
import { amountOf } from '#core/resources/amounts/keys';
import { countOrUnset } from '../forms';
import { capacityPrefix } from '../properties';
import { resourceList } from '../resource-forms';
import type { QueueProperties } from './queue-properties';

const listKey = 'maximum-allocation';

/** The list wins over the two older keys. It may be above the parent's, but not above the cluster's. */
export function readMaximumAllocation(queue: QueueProperties): Amounts | undefined {
  const listed = queue.read(listKey, resourceList);
  const singles = Object.entries({ memory: `${listKey}-mb`, vcores: `${listKey}-vcores` }).flatMap(
    ([kind, key]) => {
      const amount = queue.read(key, countOrUnset) ?? -1;
      if (amount < -1)
        queue.warn(
          key,
          `${capacityPrefix}${queue.path}.${key} sets no limit here; YARN would misread it as one, so write -1.`,
        );
      if (amount >= 0 && listed) queue.warn(key, `${key} has no effect beside ${listKey}; remove one.`);
      return amount < 0 ? [] : [{ kind, key, amount }];
    },
  );
  const written = listed
    ? Object.entries(listed).map(([kind, amount]) => ({ kind, key: listKey, amount }))
    : singles;
  for (const { kind, key, amount } of written) {
    const max = amountOf(queue.context.site.bounds.maximum, kind) ?? Infinity;
    if (amount <= max) continue;
    queue.problem(
      key,
      `${key} allows ${kind}=${amount}, above the cluster's maximum allocation of ${max}; lower it, or pass the yarn-site.xml that raises the cluster's.`,
    );
  }
  return written.length > 0
    ? Object.fromEntries(written.map(({ kind, amount }) => [kind, amount]))
    : undefined;
}
