import { Refusal, limits, queueNamePattern, queueNameRule, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { Queue } from '#core/cluster/entities';
import { listPaths, requireQueue } from '#core/cluster/lookup';
import { isAdmin } from '#core/cluster/people';
import { type AutoCreatedPath, type QueueSettings, settingsIfCreated } from '#core/queues/tree';
import { maySubmit } from './access';

/** The leaf that an app goes to, which may have to be auto-created first. */
export interface QueueTarget {
  settings: QueueSettings;
  /** The leaf itself or, if that is missing, the nearest queue above it. */
  nearest: Queue;
  /** The queues to create, parents first. */
  missing: AutoCreatedPath[];
}

/**
 * The full path for a missing queue. Its first segment may be a short name: `ml.ann` means `root.eng.ml.ann` if
 * `root.eng.ml` is the only `ml`.
 */
function pathOf(state: Cluster, name: string): string[] {
  const [first = '', ...rest] = name.split('.');
  if (first === 'root') return ['root', ...rest];
  const named = state.queuesByName.get(first);
  return named?.length === 1 && rest.length > 0
    ? [...named[0]!.path.split('.'), ...rest]
    : ['root', first, ...rest];
}

function targetToCreate(state: Cluster, nearest: Queue, names: string[]): QueueTarget {
  const { depth, maxQueues } = nearest.settings.written.autoCreate!;
  const bad = names.find((name) => !queueNamePattern.test(name) || name.length > limits.nameLength);
  if (bad !== undefined)
    throw new Refusal('invalid', `queue: ${quote(bad)} cannot name a queue; ${queueNameRule}.`);
  if (names.length > Math.min(depth, limits.queueDepth - nearest.path.split('.').length)) {
    const message = `queue: that needs ${names.length} new levels under ${nearest.path}, more than it makes; name a queue nearer to it.`;
    throw new Refusal('not-found', message);
  }
  if (nearest.children.length >= maxQueues || state.queues.size + names.length > limits.queues) {
    const message = `queue: ${nearest.path} has ${nearest.children.length} queues and makes no more; use one of them, or have an admin raise its autoCreate.maxQueues.`;
    throw new Refusal('conflict', message);
  }
  let { settings } = nearest;
  const missing = names.map((name, place) => {
    const created = { path: `${settings.path}.${name}`, leaf: place === names.length - 1 };
    settings = settingsIfCreated(state.config, settings, created)!;
    return created;
  });
  return { settings, nearest, missing };
}

/** Where in and under a queue a user may submit, as the end of a refusal. `NAME` is a queue that would be created. */
function adviceFor(state: Cluster, user: string, top: Queue): string {
  const open = [...state.queues.values()].flatMap(({ path, settings }) => {
    if (!`${path}.`.startsWith(`${top.path}.`)) return [];
    const leaf = settings.written.autoCreate
      ? settingsIfCreated(state.config, settings, { path: `${path}.NAME`, leaf: true })
      : settings;
    return leaf?.leaf && !leaf.stopped && maySubmit(state, user, leaf) ? leaf : [];
  });
  if (open.length > 0) return `name one of ${listPaths(open)}`;
  const where = top === state.root ? '' : ' under it';
  return `no queue${where} is open to ${quote(user)}, so have an admin add them to a group or a submit list`;
}

/** Finds the leaf that a user means by a name. `levels` is how many missing levels may be auto-created. */
export function requireQueueTarget(
  state: Cluster,
  name: string,
  user: string,
  levels = Infinity,
): QueueTarget {
  let queue = state.queues.get(name);
  if (!queue && !state.queuesByName.has(name)) {
    const names = pathOf(state, name);
    let known = Math.min(names.length, limits.queueDepth + 1);
    while (!(queue = state.queues.get(names.slice(0, known).join('.')))) known--;
    const missing = names.slice(known);
    if (missing.length > 0 && missing.length <= levels && queue.settings.written.autoCreate)
      return targetToCreate(state, queue, missing);
    if (missing.length > 0)
      throw new Refusal(
        'not-found',
        `There is no queue ${quote(name)}; ${adviceFor(state, user, state.root)}.`,
      );
  }
  queue ??= requireQueue(state, name);
  if (queue.settings.leaf) return { settings: queue.settings, nearest: queue, missing: [] };
  const choice = adviceFor(state, user, queue);
  throw new Refusal('invalid', `queue: ${queue.path} is a parent and holds no apps; ${choice}.`);
}

/** One user creates only so many queues, and at most half of those that a parent may have. */
function requireRoomForQueues(state: Cluster, { nearest, missing }: QueueTarget, user: string): void {
  if (missing.length === 0 || isAdmin(state, user)) return;
  const refuse = (limit: string): never => {
    throw new Refusal(
      'conflict',
      `queue: ${quote(user)} is at the limit of ${limit}; use one of them, or wait until an empty one is removed.`,
    );
  };
  const isOwn = ({ path }: { path: string }): boolean => state.autoCreated.get(path)?.by === user;
  const most = state.config.perUser?.queues ?? limits.userQueues;
  if ([...state.autoCreated.values()].filter(isOwn).length + missing.length > most)
    refuse(`${most} queues that their apps created (perUser.queues)`);
  const half = Math.max(2, Math.ceil(nearest.settings.written.autoCreate!.maxQueues / 2));
  if (nearest.children.filter(isOwn).length >= half)
    refuse(`${half} queues under ${nearest.path} (half of its autoCreate.maxQueues)`);
}

/** May refuse, so it must come before a command's other events. */
export function createMissingQueues(draft: Draft, target: QueueTarget, user: string): void {
  requireRoomForQueues(draft.state, target, user);
  const { missing } = target;
  for (const { path, leaf } of missing) draft.emit({ type: 'queue.created', by: user, queue: path, leaf });
}
