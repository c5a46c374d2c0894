import { verify } from '#audit/verify/verify';
import type { Request } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { FairnessChecker, type PropertyName } from '../checker/fairness/fairness-checker';
import { eventsOf } from '../checker/logged-event';
import { SeededRandom } from '../faults/seeded-random';
import type { Tracer } from '../faults/world';
import { VirtualCluster } from '../virtual-cluster';
import { RandomMix, users } from './mix';

const { epoch } = new Cluster();
/** Above the bound of `guarantee-met`, and long enough for preemption to go round in a circle. */
const quietMs = 5000;
const stepMs = 250;
/** Each ends about a third of what runs. */
const busySteps = 24;

export interface ContentionResult {
  problem?: string;
  applied: PropertyName[];
}

/** Streams of small containers keep a cluster full, while large asks, gangs and masters come. No service fails. */
class Contention {
  readonly checker = new FairnessChecker('bounded waits');
  private readonly mix: RandomMix;
  private checkedCommits = 0;
  private apps = 0;

  constructor(
    private readonly cluster: VirtualCluster,
    private readonly random: SeededRandom,
    forQuotas: SeededRandom,
    private readonly trace?: Tracer,
  ) {
    this.mix = new RandomMix(random, forQuotas);
  }

  async run(): Promise<void> {
    const { cluster, mix, random } = this;
    await cluster.configure(JSON.stringify(mix.configuration));
    for (const [place, resources] of mix.nodes.entries())
      await cluster.heartbeat(`n${place + 1}`, { resources });
    const busy = random.pick(mix.leaves);
    for (let left = random.between(2, 4); left > 0; left--) await this.submit('master', mix.withMaster(busy));
    const first = random.pick(mix.leaves);
    await this.submit('stream', mix.stream(first));
    const idle = random.pick(mix.leaves.filter((leaf) => leaf !== first));
    if (idle && random.chance(80)) {
      await this.submit('stream', mix.stream(idle));
      await this.pass(quietMs);
    }
    for (let left = random.between(1, 2); left > 0; left--) await this.submit('large', mix.large());
    for (const leaf of [busy, ...mix.leaves])
      if (random.chance(65)) await this.submit('stream', mix.stream(leaf));
    await this.pass(quietMs);
    if (random.chance(25)) await this.book();
    for (let step = 0; step < busySteps; step++) {
      if (step < busySteps / 2 && random.chance(20)) await this.submit('large', mix.large());
      if (random.chance(5)) await this.submit('master', mix.withMaster(busy));
      await this.endSome();
      await this.pass(stepMs);
    }
    await this.submit('large', mix.large());
    await this.pass(quietMs);
  }

  private check(): void {
    const { database } = this.cluster;
    for (const commit of database.commits.slice(this.checkedCommits)) {
      const events = eventsOf(commit);
      this.checkedCommits++;
      for (const event of events) this.trace?.(JSON.stringify(event));
      this.judge(events, commit.atMs);
    }
  }

  private judge(...commit: Parameters<FairnessChecker['take']>): void {
    const [broken] = this.checker.take(...commit);
    if (broken) throw new Error(`Event ${broken.seq} breaks the rule ${broken.rule}: ${broken.problem}`);
  }

  private async pass(forMs: number): Promise<void> {
    await this.cluster.advance(forMs);
    this.check();
    if (forMs >= quietMs) this.judge([], this.cluster.database.wallMs());
  }

  private async submit(
    kind: string,
    app: Request<'app.submit'>,
    user: string = this.random.pick(users),
  ): Promise<void> {
    // A large ask may be more than a `userMax` could ever allow.
    await this.cluster
      .call('app.submit', { ...app, id: `${kind}${++this.apps}` }, user)
      .catch((error: Error) => {
        if (!error.message.includes('raise the userMax')) throw error;
      });
  }

  /** One at a time and mostly the oldest, so that room comes free in small pieces. */
  private async endSome(): Promise<void> {
    const { ledger } = this.checker;
    this.check();
    for (let left = Math.ceil(ledger.live.size / 3); left > 0; left--) {
      const workers = [...ledger.live].filter(([, { app, task }]) => ledger.apps.get(app)!.master !== task);
      const ending = this.random.chance(75) ? workers[0] : this.random.pick(workers);
      if (!ending) return;
      const release = [{ id: `c-${epoch}-${ending[0]}`, exitCode: 0 }];
      await this.cluster.call('app.allocate', { id: ending[1].app, release });
      this.check();
    }
  }

  /** The guarantee may be too small for it, or have no memory. */
  private async book(): Promise<void> {
    const { cluster } = this;
    const timeIn = (seconds: number): string =>
      new Date(cluster.database.wallMs() + seconds * 1000).toISOString();
    const resources = { memory: 1024, vcores: 1 };
    const stages = [{ resources, count: 1, duration: 2 }];
    const booking = { id: 'booking', queue: 'a', arrival: timeIn(1), deadline: timeIn(4), stages };
    const [booked] = await Promise.allSettled([cluster.call('reservation.create', booking, 'alice')]);
    if (booked.status === 'fulfilled')
      await this.submit(
        'booked',
        { queue: 'a', reservation: 'booking', tasks: [{ count: 2, resources }] },
        'alice',
      );
  }
}

/** Everything in a run follows from the seed. */
export async function runContention(seed: number, trace?: Tracer): Promise<ContentionResult> {
  const cluster = await VirtualCluster.start();
  const contention = new Contention(cluster, new SeededRandom(seed), new SeededRandom(-seed), trace);
  const problem = await contention.run().then(
    async () => {
      const verdict = await verify(cluster.database.commits);
      return verdict.ok ? undefined : `Under contention, audit verify fails: ${verdict.error.message}`;
    },
    (error: Error) => `Under contention: ${error.message}`,
  );
  return { problem, applied: [...contention.checker.applied] };
}
