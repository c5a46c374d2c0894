import type { XmlElement } from '@rgrove/parse-xml';
import type { AppOrder, Percent, QueueTemplate } from '#contracts';
import { limits, quote } from '#contracts/wire';
import type { QueueDraft } from '../../draft';
import { queueNameProblem } from '../../validate/queue-names';
import { choice, decimalWithin } from '../forms';
import type { Form } from '../properties';
import { readAccess } from './access';
import { readQueuePreemption } from './preemption';
import {
  type Maximum,
  appCount,
  ifLimited,
  masterShare,
  readMaximum,
  readMaximumAllocation,
  readMinimum,
} from './queue-limits';
import { readBookingRules } from './reservations';
import type { Section } from './section';

type FairOrder = Exclude<AppOrder, 'fifo'>;

/** For every queue that does not say otherwise, root and auto-created queues too. YARN inherits none of these. */
export interface QueueDefaults {
  order: FairOrder;
  masterLimit: Percent | 'none';
  maxParallelApps: number | undefined;
  maximum: Maximum;
}

export interface DeclaredFairQueue {
  draft: QueueDraft;
  leaf: boolean;
  /** Of the queues that are auto-created directly under it. */
  childMaximum: Maximum | undefined;
}

const fairOrders: Record<string, FairOrder> = {
  fair: 'fair-memory',
  FairSharePolicy: 'fair-memory',
  drf: 'fair',
  DominantResourceFairnessPolicy: 'fair',
};
const policy = choice<AppOrder>('fair, drf or fifo', { ...fairOrders, fifo: 'fifo', FifoPolicy: 'fifo' });
const defaultPolicy = choice('fair or drf; set fifo on the leaves that need it', fairOrders);
const policyNames = ['schedulingPolicy', 'schedulingMode'];

/** YARN keeps a weight in a float, and gives no share for one below 0. */
const weight: Form<number> = {
  expected: 'a number such as 2 or 0.5',
  parse: (text) => {
    const written = decimalWithin(text, -Infinity, Infinity);
    if (written === undefined) return undefined;
    return Math.fround(written) > 0 ? Math.min(Math.max(written, limits.leastWeight), limits.weight) : 0;
  },
  caution: (text) =>
    decimalWithin(text, -Infinity, -Number.MIN_VALUE)
      ? 'as in YARN, that gives no share, so write 0'
      : undefined,
};

const nameOf = (element: XmlElement): string => (element.attributes.name ?? '').trim();

export function readDefaults(file: Section): QueueDefaults {
  return {
    order:
      file.read(defaultPolicy, 'defaultQueueSchedulingPolicy', 'defaultQueueSchedulingMode') ?? 'fair-memory',
    masterLimit: file.read(masterShare, 'queueMaxAMShareDefault') ?? { percent: 50 },
    maxParallelApps: ifLimited(file.read(appCount, 'queueMaxAppsDefault')),
    maximum: readMaximum(file, 'queueMaxResourcesDefault') ?? {},
  };
}

/** The queues that an allocation file declares. */
export class FairQueueTree {
  readonly declared = new Map<string, DeclaredFairQueue>();
  readonly root: QueueDraft;

  /** The queues may stand in a `root` element, or without one. */
  constructor(
    private readonly file: Section,
    readonly defaults: QueueDefaults,
  ) {
    const top = file.all('queue', 'pool');
    const roots = top.filter((element) => nameOf(element).toLowerCase() === 'root');
    const others = top.filter((element) => !roots.includes(element));
    const stray = roots.length > 0 ? (others[0] ?? roots[1]) : undefined;
    if (stray)
      file.problem(
        stray,
        `the queue ${quote(nameOf(stray))} stands beside root; move it into root's element.`,
      );
    this.root = this.read('root', roots, undefined, false, others);
  }

  private read(
    path: string,
    owners: XmlElement[],
    above: FairOrder | undefined,
    open: boolean,
    outside: XmlElement[] = [],
  ): QueueDraft {
    const queue = this.file.within(owners, `queue ${path}: `);
    const children = [...queue.all('queue', 'pool'), ...outside];
    const leaf = path !== 'root' && children.length === 0 && !this.isMarkedParent(queue, owners);
    const orders = this.readOrder(queue, leaf, above);
    const settings = {
      ...orders,
      ...this.readLimits(queue, path === 'root'),
      ...this.readLeafRules(queue, path, leaf),
      ...readAccess(queue, path, open),
      ...readQueuePreemption(queue),
      parent: leaf ? undefined : (true as const),
    };
    const draft: QueueDraft = { name: path.slice(path.lastIndexOf('.') + 1), settings, queues: [] };
    const childMaximum = readMaximum(queue, 'maxChildResources');
    if (childMaximum && leaf)
      queue.warn(
        queue.last('maxChildResources'),
        '<maxChildResources> has no effect on a leaf; give the queue type="parent".',
      );
    this.declared.set(path, { draft, leaf, childMaximum });
    queue.warnOfUnread();
    this.notePlaces(queue, path);
    const opens = open || [...(settings.submit ?? []), ...(settings.administer ?? [])].includes('*');
    draft.queues = this.byName(children, path).map(([name, elements]) =>
      this.read(`${path}.${name}`, elements, orders.queueOrder, opens),
    );
    return draft;
  }

  /** Sorted, since YARN breaks ties by name. A queue that is declared twice is one queue. */
  private byName(children: XmlElement[], path: string): [string, XmlElement[]][] {
    const byName = new Map<string, XmlElement[]>();
    for (const element of children) {
      const name = nameOf(element);
      const problem = name
        ? queueNameProblem(path, name)
        : `queue ${path}: a <${element.name}> in it has no name; write <${element.name} name="…">.`;
      if (problem) this.file.problem(element, problem);
      else if (!byName.has(name)) byName.set(name, [element]);
      else {
        byName.get(name)!.push(element);
        this.file.warn(element, `queue ${path}.${name}: is declared again, and the two are merged.`);
      }
    }
    return [...byName].sort(([a], [b]) => (a < b ? -1 : 1));
  }

  private isMarkedParent(queue: Section, owners: XmlElement[]): boolean {
    for (const owner of owners) {
      const { type = 'leaf' } = owner.attributes;
      if (type !== 'parent' && type !== 'leaf')
        queue.warn(owner, `type=${quote(type)} has no effect; only type="parent" has one.`);
    }
    return owners.some(({ attributes }) => attributes.type === 'parent');
  }

  private readOrder(
    queue: Section,
    leaf: boolean,
    above: FairOrder | undefined,
  ): { order?: AppOrder; queueOrder?: FairOrder } {
    const order = queue.read(policy, ...policyNames) ?? this.defaults.order;
    const warn = (message: string): void => queue.warn(queue.last(...policyNames), message);
    if (order === 'fair' && above === 'fair-memory')
      warn(
        'its policy is drf under a fair parent, which shares out memory alone. YARN would leave this queue out; give the parent drf too.',
      );
    if (leaf) return { order };
    if (order === 'fifo')
      warn('fifo has no effect on a parent, and YARN would leave this queue out; set it on the leaves.');
    return { queueOrder: order === 'fifo' ? this.defaults.order : order };
  }

  private readLimits(queue: Section, root: boolean): QueueTemplate {
    const [share, min] = [queue.read(weight, 'weight') ?? 1, readMinimum(queue)];
    return {
      ...(!root && { capacity: { weight: share }, min }),
      ...(readMaximum(queue, 'maxResources') ?? this.defaults.maximum),
      maxParallelApps: ifLimited(queue.read(appCount, 'maxRunningApps') ?? this.defaults.maxParallelApps),
      maxAllocation: readMaximumAllocation(queue),
    };
  }

  private readLeafRules(queue: Section, path: string, leaf: boolean): QueueTemplate {
    if (leaf) return { masterLimit: queue.read(masterShare, 'maxAMShare'), ...readBookingRules(queue, path) };
    for (const element of queue.all('maxAMShare', 'reservation'))
      queue.problem(element, `a parent cannot have <${element.name}>; set it on the leaves.`);
    return {};
  }

  /** For the checks of the whole configuration. */
  private notePlaces(queue: Section, path: string): void {
    const names = { min: 'minResources', maxAllocation: 'maxContainerAllocation', queues: 'queue' };
    for (const [key, name] of Object.entries(names)) {
      const place = queue.placeOf(queue.all(name).at(-1)) ?? this.file.placeOf();
      if (place) queue.context.places.set(`${path}.${key}`, place);
    }
  }
}
