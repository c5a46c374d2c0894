import type { AutoCreation } from '#contracts';
import { limits } from '#contracts/wire';
import { flag, wholeNumber } from '../forms';
import { capacityPrefix } from '../properties';
import { count } from './queue-forms';
import { QueueProperties } from './queue-properties';
import { type InheritedRules, type CapacityQueueRules, withShares } from './queue-rules';

const v2 = 'auto-queue-creation-v2.';
const levels = wholeNumber(1, limits.priority);

export type CreationStyle = 'v1' | 'v2';

/** With both switched on, YARN takes the older. */
export function readCreationStyle(queue: QueueProperties): CreationStyle | undefined {
  const [older, newer] = [
    queue.read('auto-create-child-queue.enabled', flag),
    queue.read(`${v2}enabled`, flag),
  ];
  if (older && newer)
    queue.warn(
      `${v2}enabled`,
      `${v2}enabled has no effect beside auto-create-child-queue.enabled; keep one.`,
    );
  if (older) return 'v1';
  return newer ? 'v2' : undefined;
}

/** Reads how a parent creates queues. */
export class AutoCreations {
  private readonly depth: number;
  private readonly expiry: number;

  constructor(
    scheduler: QueueProperties,
    private readonly rules: CapacityQueueRules,
  ) {
    this.depth = scheduler.read(`${v2}maximum-queue-depth`, levels) ?? 2;
    this.expiry = scheduler.read(`${v2}queue-expiration-time`, wholeNumber(1, limits.durationSeconds)) ?? 300;
  }

  read(parent: QueueProperties, inherited: InheritedRules, style: CreationStyle): AutoCreation {
    if (style === 'v2') {
      const depth = parent.read(`${v2}maximum-queue-depth`, levels) ?? this.depth;
      const room = limits.queueDepth + 1 - parent.path.split('.').length;
      return this.flexible(parent, inherited, Math.max(1, Math.min(depth, room)), depth);
    }
    const template = new QueueProperties(parent.context, `${parent.path}.*`, [
      `${capacityPrefix}${parent.path}.leaf-queue-template.`,
    ]);
    return {
      maxQueues: this.maxQueuesOf(parent, 'auto-create-child-queue.max-queues'),
      depth: 1,
      expiry: 0,
      leaf: withShares(this.rules.child(template, inherited, 'leaf')),
      parent: {},
    };
  }

  /** Depth counts from the last declared queue, so each auto-created level may create one fewer. */
  private flexible(
    parent: QueueProperties,
    inherited: InheritedRules,
    depth: number,
    wildcards: number,
  ): AutoCreation {
    const leaf = this.template(parent, 'leaf', wildcards);
    const creation: AutoCreation = {
      maxQueues: this.maxQueuesOf(parent, `${v2}max-queues`),
      depth,
      expiry: this.expiryOf(parent, leaf),
      leaf: withShares(this.rules.child(leaf, inherited, 'leaf', true)),
      parent: {},
    };
    if (depth === 1) return creation;
    const template = this.template(parent, 'parent', wildcards);
    const between = this.rules.child(template, inherited, 'parent', true);
    const autoCreate = this.flexible(template, between.inherited, depth - 1, this.depth);
    return { ...creation, parent: { ...withShares(between), autoCreate } };
  }

  /** The template of one kind beats the common one, and then an exact path beats one that ends in `*`. */
  private template(
    { context, path }: QueueProperties,
    kind: 'leaf' | 'parent',
    wildcards: number,
  ): QueueProperties {
    const steps = path.split('.');
    const paths = Array.from({ length: Math.min(steps.length - 1, wildcards) + 1 }, (_, level) =>
      steps.map((step, place) => (place < steps.length - level ? step : '*')).join('.'),
    );
    const prefixes = [`${kind}-template.`, 'template.'].flatMap((name) =>
      paths.map((each) => `${capacityPrefix}${each}.${v2}${name}`),
    );
    return new QueueProperties(context, `${path}.*`, [...new Set(prefixes)]);
  }

  private maxQueuesOf(parent: QueueProperties, key: string): number {
    return Math.min(parent.read(key, count) ?? 1000, limits.queues);
  }

  /** YARN looks for this switch on the auto-created queue itself, which gets it from a template. */
  private expiryOf(parent: QueueProperties, leaf: QueueProperties): number {
    const key = `${v2}queue-auto-removal.enable`;
    const removed = leaf.read(key, flag);
    if (parent.read(key, flag) === false && removed === undefined && !parent.path.endsWith('*'))
      parent.warn(key, `${key} has no effect on its children, as in YARN; set ${v2}template.${key}.`);
    return removed === false ? 0 : this.expiry;
  }
}
