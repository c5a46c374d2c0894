import type { App, Node } from '#core/cluster/entities';
import { hasEnded } from '#core/cluster/tasks';
import { Agreement } from './agreement';
import { compareAmounts } from './fair-shares';
import { Pair } from './pair';
import type { OracleNode, SchedulerKind, Yarn } from './protocol';
import { OracleScenario } from './scenario';

const turns = 160;
const turnsPerInspection = 20;

/** Random submissions, asks, releases and ends, between offers of single nodes. */
class Lockstep {
  /** Nodes whose last offer led to no grant. Each is offered again once something has happened that may change that. */
  private readonly spent = new Set<Node>();

  constructor(
    private readonly pair: Pair,
    private readonly scenario: OracleScenario,
  ) {}

  async run(inspect?: () => Promise<void>): Promise<void> {
    const { pair, scenario } = this;
    await pair.start();
    for (let left = scenario.random.between(3, 10); left > 0 && !pair.diverged; left--)
      await pair.submit(scenario.submission());
    for (let turn = 0; turn < turns && !pair.diverged; turn++) {
      if (turn % turnsPerInspection === 0) await inspect?.();
      const nodes = scenario.nodes.filter(({ node }) => this.canMatter(pair.allot.node(node)));
      if (nodes.length > 0 && scenario.random.chance(85)) await this.offer(scenario.random.pick(nodes));
      else await this.changeWorkload();
    }
    await pair.checkCounts();
  }

  private get apps(): App[] {
    return [...this.pair.allot.state.apps.values()].filter((app) => !hasEnded(app));
  }

  /** Whether it has room, or a reservation and a release since its last offer, and some task could want it. */
  private canMatter(node: Node): boolean {
    if (this.spent.has(node)) return false;
    if (node.holds.length > 0) return true;
    const { calculator, config } = this.pair.allot.state;
    const { name } = node.partition;
    const wants = ({ pending, record: { partition = '' } }: App['tasks'][number]): boolean =>
      pending > 0 && (partition === name || (partition === '' && config.sharedPartitions.includes(name)));
    return (
      calculator.minimum.every((units, kind) => node.room.free(kind) >= units) &&
      this.apps.some((app) => !app.gate && app.tasks.some(wants))
    );
  }

  private async offer(spec: OracleNode): Promise<void> {
    const { granted, unreserved = [] } = await this.pair.offer(spec);
    const { allot } = this.pair;
    for (const node of unreserved) this.spent.delete(allot.node(node));
    if (!granted) this.spent.add(allot.node(spec.node));
    else if (granted[0]![1] === 0) await this.askMore(allot.app(granted[0]![0]));
  }

  private askMore(app: App): Promise<void> {
    return this.pair.ask(app, this.scenario.tasks(app.queuePath, app.tasks.length));
  }

  private async changeWorkload(): Promise<void> {
    const { pair, scenario, spent, apps } = this;
    const { random } = scenario;
    const { containers } = pair.allot;
    const live = [...containers.keys()].filter(
      (place) => containers[place]!.node && containers[place]!.task.ordinal > 0,
    );
    const led = apps.filter(({ master }) => master!.running > 0);
    const action = random.pick(['release', 'release', 'release', 'submit', 'submit', 'ask', 'finish']);
    if (action === 'release' && live.length > 0) {
      const container = random.pick(live);
      spent.delete(containers[container]!.node!);
      return pair.release(container);
    }
    const app = action === 'finish' && apps.length > 0 ? random.pick(apps) : undefined;
    for (const node of spent) {
      const frees = [...node.containers, ...node.holds].some(({ task }) => task.app === app);
      if (frees || (node.holds.length === 0 && random.chance(25))) spent.delete(node);
    }
    if (app) return pair.finish(app);
    if (action === 'ask' && led.length > 0) return this.askMore(random.pick(led));
    return pair.submit(scenario.submission());
  }
}

/** With `hasWaited`, under the rules that apply once an ask has waited `holds.strictAfter`. */
export async function compareInLockstep(
  yarn: Yarn,
  scheduler: SchedulerKind,
  seed: number,
  agreement: Agreement,
  hasWaited = false,
): Promise<void> {
  const scenario = new OracleScenario(scheduler, 'lockstep', seed);
  await new Lockstep(new Pair(yarn, scenario, seed, agreement, hasWaited), scenario).run();
}

/** Compares shares and headroom, in the states that a run in lockstep passes through. */
export async function compareShares(
  yarn: Yarn,
  scheduler: SchedulerKind,
  seed: number,
  agreement: Agreement,
): Promise<void> {
  if (scheduler !== 'fair') throw new Error('Only FairScheduler has these shares; add --scheduler fair.');
  const scenario = new OracleScenario(scheduler, 'lockstep', seed);
  const pair = new Pair(yarn, scenario, seed, new Agreement());
  await new Lockstep(pair, scenario).run(() => compareAmounts(yarn, pair.allot.state, seed, agreement));
}
