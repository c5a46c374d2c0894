import { limits, quote } from '#contracts/wire';
import type { QueueDraft } from '../../draft';
import { queueNameProblem } from '../../validate/queue-names';
import { list } from '../forms';
import type { Form } from '../properties';
import { AutoCreations, type CreationStyle, readCreationStyle } from './auto-creation';
import { mayUse } from './labels';
import { checkLegacyShares, cutPercents, modesOf } from './legacy-shares';
import { QueueProperties } from './queue-properties';
import { type InheritedRules, type CapacityQueueRules, type ReadQueue, withShares } from './queue-rules';

/** What a mapping may do with a declared queue. */
export interface DeclaredCapacityQueue {
  leaf: boolean;
  /** How many levels may be auto-created under it. */
  depth: number;
}

type Branch = ReadQueue & Omit<QueueDraft, 'settings'>;

const queueList: Form<string[]> = {
  ...list,
  caution: (written) =>
    /(^|,)\s+(,|$)/.test(written)
      ? 'YARN would refuse or misread the blank item, as a queue without a name, so remove it'
      : undefined,
};

/** YARN gives a queue a maximum in a label only if it has some property for that label. */
function closeUnsetLabels({ settings, inherited }: ReadQueue, parent: InheritedRules): ReadQueue {
  const shares = new Map(inherited.shares);
  for (const label of parent.shares.keys()) {
    if (!shares.has(label) && mayUse(inherited.labels.accessible, label))
      shares.set(label, { capacity: undefined, max: { percent: 0 }, maxAmounts: {} });
  }
  return { settings, inherited: { ...inherited, shares } };
}

/** Reads CapacityScheduler's queues, from `root.queues` down. */
export class CapacityQueueTree {
  /** By path, once `read` has run. */
  readonly declared = new Map<string, DeclaredCapacityQueue>();
  private readonly creations: AutoCreations;

  constructor(
    private readonly scheduler: QueueProperties,
    private readonly rules: CapacityQueueRules,
  ) {
    this.creations = new AutoCreations(scheduler, rules);
  }

  read(): QueueDraft {
    const { inherited: _lineage, ...root } = this.branch('root', 'root');
    return root;
  }

  private branch(name: string, path: string, above?: InheritedRules): Branch {
    const queue = new QueueProperties(this.scheduler.context, path);
    const names = queue.read('queues', queueList) ?? [];
    const style = readCreationStyle(queue);
    const leaf = above !== undefined && names.length === 0 && !style;
    const { settings, inherited } = above
      ? this.rules.child(queue, above, leaf ? 'leaf' : 'parent')
      : this.rules.root(queue);
    const children = this.children(queue, names, inherited);
    const autoCreate = style && this.creations.read(queue, inherited, style);
    this.declared.set(path, { leaf, depth: autoCreate?.depth ?? 0 });
    return {
      name,
      settings: {
        ...settings,
        ...(style && this.mayCreate(queue, style, inherited, children) && { autoCreate }),
      },
      inherited,
      queuesPlace: queue.placeOf('queues'),
      queues: children.map((child) => ({
        name: child.name,
        settings: withShares(queue.context.legacy ? closeUnsetLabels(child, inherited) : child),
        queuesPlace: child.queuesPlace,
        queues: child.queues,
      })),
    };
  }

  private children(parent: QueueProperties, names: string[], inherited: InheritedRules): Branch[] {
    const children = new Map<string, Branch>();
    for (const name of names) {
      if (this.declared.size >= limits.queues) {
        parent.problem('queues', `there are over ${limits.queues} queues in all; keep to that many.`);
        break;
      }
      const problem = children.has(name)
        ? `queue ${parent.path}: lists ${quote(name)} twice; keep one.`
        : queueNameProblem(parent.path, name);
      if (problem) parent.context.findings.problem(parent.placeOf('queues'), problem);
      else children.set(name, this.branch(name, `${parent.path}.${name}`, inherited));
    }
    const shares = [...children.values()].map((child) => child.inherited.shares);
    if (!parent.context.legacy) cutPercents(parent, shares);
    else if (names.length > 0 && shares.length === names.length)
      checkLegacyShares(parent, inherited.shares, shares);
    return [...children.values()];
  }

  /** YARN loads such a parent, and then refuses every queue that it is asked to make. */
  private mayCreate(
    parent: QueueProperties,
    style: CreationStyle,
    inherited: InheritedRules,
    children: Branch[],
  ): boolean {
    if (style === 'v1' || !parent.context.legacy || children.length === 0) return true;
    const shares = children.map((child) => child.inherited.shares);
    if (modesOf(shares, [...inherited.shares.keys()]).includes('weights')) return true;
    parent.warn(
      'auto-queue-creation-v2.enabled',
      'makes no queues, because its children have no weights; give them weights such as 2w.',
    );
    return false;
  }
}
