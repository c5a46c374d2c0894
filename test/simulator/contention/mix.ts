import type { Amounts, Request } from '#contracts';
import type { SeededRandom } from '../faults/seeded-random';

type App = Omit<Request<'app.submit'>, 'id'>;

export const users = ['alice', 'bob', 'carol'] as const;

/** One cluster, its queues, and the kinds of work that compete in it. */
export class RandomMix {
  readonly nodes: Amounts[];
  readonly leaves: [string, ...string[]];
  readonly configuration: object;
  private readonly hasGpus: boolean;
  /** Without maxima and user limits, one queue borrows the whole cluster. */
  private readonly hasLimits: boolean;
  private readonly hasQuotas: boolean;

  /** Quotas have their own source of randomness, so that a seed without any keeps its run when they change. */
  constructor(
    private readonly random: SeededRandom,
    private readonly forQuotas: SeededRandom,
  ) {
    this.hasGpus = random.chance(50);
    this.hasLimits = random.chance(65);
    this.hasQuotas = this.hasLimits && forQuotas.chance(35);
    this.nodes = Array.from({ length: random.between(1, 3) }, (_, place) => ({
      memory: random.pick([4096, 4096, 6144]),
      vcores: 8,
      ...(this.hasGpus && (place === 0 || random.chance(70)) && { gpu: random.pick([2, 4]) }),
    }));
    const isNested = random.chance(30);
    this.leaves = isNested || random.chance(25) ? ['a', 'b', 'c'] : random.chance(80) ? ['a', 'b'] : ['a'];
    const [b, c] = [this.leaf(), this.leaf()];
    const capacity = this.hasGpus && random.chance(40) ? { gpu: 2 } : random.pick(['25%', '50%', '60%']);
    const others = isNested
      ? { p: { max: random.pick(['100%', '75%']), queues: { b, c } } }
      : { b, ...(this.leaves.includes('c') && { c }) };
    this.configuration = {
      atLimit: random.pick(['skip', 'wait']),
      placement: random.pick(['usable', 'pack', 'spread']),
      holds: { after: random.pick([0, 1]), lapse: random.pick([600, 600, 3]), counted: random.chance(10) },
      preemption: {
        enabled: random.chance(this.hasLimits ? 65 : 85),
        grace: random.pick([0, 0.5]),
        withinQueue: this.seldom(25, 'priority', 'user-limit'),
        balanceGrace: this.seldom(15, 0.5),
      },
      root: { queueOrder: this.seldom(20, 'priority'), ...this.quotas() },
      queues: { a: { ...this.leaf(), capacity, reservable: true }, ...others },
    };
  }

  /** Small containers, more than a run can use up. */
  stream(queue: string): App {
    const { random } = this;
    const gpu = this.hasGpus ? random.pick([undefined, 0.5, 1, 1]) : undefined;
    const resources = { memory: random.pick([512, 1024, 1024]), vcores: random.pick([0.5, 1]), gpu };
    return {
      queue,
      priority: this.seldom(25, 1),
      tasks: [{ count: 1000, resources: withoutAbsent(resources), maxRuntime: this.seldom(15, 30) }],
    };
  }

  /** A large container or a gang. Some can never fit. */
  large(): App {
    const { random } = this;
    const gang = random.chance(40);
    const gpu = this.hasGpus && random.chance(60) ? random.pick(gang ? [0.5, 1] : [1, 2, 2, 4]) : undefined;
    const memory = random.pick(gang || gpu ? [512, 1024, 2048] : [2048, 3072, 4096, 6144]);
    const count = gang ? random.between(2, 4) : random.pick([1, 1, 2]);
    return {
      queue: random.pick(this.leaves),
      priority: random.pick([0, 2, 2, 3, 4]),
      tasks: [{ count, gang, resources: withoutAbsent({ memory, vcores: 1, gpu }) }],
    };
  }

  /** Its lifetime ends it, even if its workers never start. */
  withMaster(queue: string): App {
    const resources = { memory: this.random.pick([256, 512]), vcores: 0.5 };
    return { queue, lifetime: 2, master: { resources }, tasks: [{ count: 1, resources }] };
  }

  private leaf(): object {
    return {
      max: this.seldom(this.hasLimits ? 40 : 0, '50%', '75%', { memory: 4096 }),
      order: this.seldom(20, 'fair', 'fair-memory'),
      priority: this.seldom(30, 1),
      masterLimit: this.seldom(60, '10%', '25%'),
      userLimit: this.seldom(
        this.hasLimits ? 55 : 0,
        { minimum: '25%' },
        { minimum: '50%', factor: 2 },
        { minimum: '100%', factor: 1 },
      ),
      userWeights: this.seldom(15, { alice: 2 }, { bob: 0.5 }),
      ...this.quotas(),
    };
  }

  /** A budget of 5 MiB-hours lasts a full node a few seconds. */
  private quotas(): object {
    const { forQuotas: random } = this;
    if (!this.hasQuotas) return {};
    const budget = {
      hours: { memory: random.pick([2, 5, 10]) },
      per: 'day',
      whenSpent: random.pick(['wait', 'borrow', 'borrow']),
    };
    return {
      ...(random.chance(40) && { userMax: random.pick([{ memory: 4096 }, { memory: 6144 }, { gpu: 2 }]) }),
      ...(random.chance(20) && { [random.pick(['budget', 'userBudget'])]: budget }),
    };
  }

  private seldom<const Values extends unknown[]>(
    percent: number,
    ...values: Values
  ): Values[number] | undefined {
    return this.random.chance(percent) ? this.random.pick(values) : undefined;
  }
}

const withoutAbsent = ({ gpu, ...rest }: { memory: number; vcores: number; gpu?: number }): Amounts =>
  gpu ? { ...rest, gpu } : rest;
