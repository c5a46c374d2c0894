import type { Configuration, ContainerGranted, TaskRecord } from '#contracts';
import { acrossInstances, sumsOf } from '../arithmetic/resource-sums';
import { type AuditedContainer, type GrantSize, isRunning, partitionOf } from './entries';
import type { Sums } from './partition-sums';
import type { QueueLimits } from './queue-limits';

/** A grant, and the cluster just before it. */
export interface Grant extends Pick<AuditedContainer, 'app' | 'node' | 'size' | 'asked'> {
  /** Its size without what that implies. */
  written: GrantSize;
  event: ContainerGranted;
  task: TaskRecord;
  limits: QueueLimits;
  sums: Sums;
}

/** A task that lists its indexes, in ascending order, runs no others. */
function listedIndex({ event: { index }, task: { indexes } }: Grant): string | undefined {
  if (!indexes) return undefined;
  let [low, high] = [0, indexes.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (indexes[middle]! < index) low = middle + 1;
    else high = middle;
  }
  return indexes[low] === index ? undefined : `its task does not list index ${index}`;
}

/** Distinct instances, the pinned ones among them, and enough for the whole share. */
function deviceInstances({ event, task, written }: Grant): string | undefined {
  if (!task.devices) return undefined;
  const asked = sumsOf(task.resources);
  const askedAcross = acrossInstances([asked]);
  const wrong = task.devices.find((device) => {
    const instances = event.devices?.[device] ?? [];
    const pinned = [...asked.keys()].filter((key) => key.startsWith(`${device}[`));
    const share = (askedAcross.get(`${device}[]`) ?? 0) + (asked.get(device) ?? 0);
    return (
      instances.length === 0 ||
      new Set(instances).size < instances.length ||
      pinned.some((key) => !instances.some((instance) => key.startsWith(`${device}[${instance}]`))) ||
      (written.across.get(`${device}[]`) ?? 0) !== share
    );
  });
  return wrong && `its instances of ${wrong} do not match the ask`;
}

/** A node may shrink below what it runs, but no grant takes it, or one of its devices, past its size. */
function nodeSize({ event, node, size, limits }: Grant): string | undefined {
  if (!isRunning(node)) return `node ${event.node} was not running`;
  for (const [key, amount] of size.taken) {
    if (key === 'vcores' && limits.config.counted !== 'all') continue;
    const [used, capacity] = [(node.used.get(key) ?? 0) + amount, node.capacity.get(key) ?? 0];
    if (used > capacity)
      return `it takes node ${event.node} to ${used / 1000} of ${key}, past its size of ${capacity / 1000}`;
  }
  return undefined;
}

function isAdmin({ admins, groups }: Configuration, user: string): boolean {
  const ownGroups = Object.keys(groups).filter((group) => groups[group]!.includes(user));
  const names = ['*', user, ...ownGroups.map((group) => `@${group}`)];
  return user === 'admin' || admins.some((entry) => names.includes(entry));
}

/** Format 1 has none of these fields, so no grant of such a log can fail here. */
function nodeWillingness({ event, app, task, node, limits }: Grant): string | undefined {
  const { accepting, runsFor, features } = node.description;
  if (node.silent) return `node ${event.node} was silent`;
  if (accepting === false) return `node ${event.node} took no new work`;
  if (!task.command) return undefined;
  const lacking = task.features?.find((feature) => !features?.includes(feature));
  if (lacking !== undefined) return `node ${event.node} lacked the feature ${lacking}`;
  const trusted = !runsFor || runsFor.includes('*') || runsFor.includes(app.user);
  return trusted || isAdmin(limits.config, app.user)
    ? undefined
    : `node ${event.node} did not run the commands of ${app.user}`;
}

/** The partition that the task asks for, if its queue may use that. Only workers borrow a shared one. */
function partitionAccess({ event, app, task, node, limits }: Grant): string | undefined {
  const [asked, given, queue] = [task.partition ?? '', partitionOf(node), app.queues.at(-1)!];
  const borrows = asked === '' && limits.config.sharedPartitions.includes(given) && task.name !== app.master;
  if (given !== asked && !borrows)
    return `node ${event.node} was in partition "${given}", and the task asked for "${asked}"`;
  return limits.mayUse(queue, asked) ? undefined : `queue ${queue} had no access to partition "${asked}"`;
}

/** A maximum may fall below what a queue holds, but no grant takes it, or a queue above it, past one. */
function queueMaximum({ app, task, node, size, limits, sums }: Grant): string | undefined {
  const partition = partitionOf(node);
  const borrowed = partition !== (task.partition ?? '');
  for (const key of limits.config.counted === 'all' ? size.across.keys() : ['memory']) {
    const total = sums.total.get(key) ?? 0;
    // Borrowed room is bound by the partition alone.
    const ceilings = borrowed ? [total] : limits.ceilings(app.queues.at(-1)!, partition, key, total);
    for (let depth = ceilings.length - 1; depth >= 0; depth--) {
      const [path, ceiling] = [app.queues[depth]!, ceilings[depth]!];
      const used = (sums.used.get(path)?.get(key) ?? 0) + (size.across.get(key) ?? 0);
      if (used > ceiling)
        return `it takes queue ${path} to ${used / 1000} of ${key.replace('[]', '')}, past its maximum of ${ceiling / 1000}`;
    }
  }
  return undefined;
}

function onePerNode({ event, app, task, node }: Grant): string | undefined {
  if (!task.onePerNode) return undefined;
  const fewer = app.containers.length < node.containers.length ? app.containers : node.containers;
  return fewer.some((other) => other.app === app && other.node === node && other.task.name === task.name)
    ? `task ${task.name} has onePerNode, and already ran on node ${event.node}`
    : undefined;
}

export function breachOf(grant: Grant): string | undefined {
  return (
    listedIndex(grant) ??
    deviceInstances(grant) ??
    nodeSize(grant) ??
    nodeWillingness(grant) ??
    partitionAccess(grant) ??
    onePerNode(grant) ??
    queueMaximum(grant)
  );
}
