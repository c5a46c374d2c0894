import { deepStrictEqual } from 'node:assert';
import type { App, Node, Task } from '#core/cluster/entities';
import { Admission } from '#core/placement/admission';
import { Placer } from '#core/placement/placer';
import type { SchedulingStep } from '#core/placement/step';
import type { Agreement } from './agreement';
import { Allot } from './allot';
import { type DisputedDecision, departureOf } from './departures';
import { fairDepartureOf } from './fair-departures';
import type {
  FairShare,
  OracleNode,
  StepResult,
  YarnShare,
  OracleSubmission,
  YarnTaskSpec,
  Yarn,
} from './protocol';
import type { OracleScenario } from './scenario';
import { afterWaiting, departureAfterWaiting } from './waiting';

const describe = (step: SchedulingStep | undefined): string =>
  step && 'task' in step
    ? `${step.kind} ${step.task.app.id}/${step.task.ordinal}`
    : (step?.kind ?? 'nothing');

/** YARN and Allot side by side. Each decides; then both take YARN's outcome, so their states stay the same. */
export class Pair {
  readonly allot: Allot;
  /** Set once only one side has accepted an app. */
  diverged = false;
  private shares: YarnShare[] = [];
  /** YARN's, which may outlast the holds that mirror them. */
  private readonly reservations = new Map<Node, Task>();
  private fairShares: FairShare[] = [];
  /** Apps that Allot would admit and YARN does not. Each is one disagreement, however long that lasts. */
  private readonly contested = new Set<App>();

  constructor(
    private readonly yarn: Yarn,
    private readonly scenario: OracleScenario,
    private readonly seed: number,
    private readonly agreement: Agreement,
    private readonly asksHaveWaited = false,
  ) {
    this.allot = new Allot(scenario.files, scenario.labels);
  }

  async start(): Promise<void> {
    const { scheduler, labels, nodes } = this.scenario;
    const files = this.scenario.files.map(({ name, text }) => ({ name, bytes: btoa(text) }));
    const { refused } = await this.yarn('load', { scheduler, files, labels, prompt: true });
    if (refused) throw new Error(`YARN refuses the files of seed ${this.seed}: ${refused}`);
    for (const node of nodes) {
      await this.yarn('addNode', node);
      this.allot.addNode(node);
    }
    if (scheduler === 'fair') this.fairShares = await this.yarn('fairShares', {});
    else this.shares = await this.yarn('queues', {});
  }

  async submit(submission: OracleSubmission): Promise<void> {
    const outcome = await this.yarn('submit', submission);
    this.agreement.count('submission');
    this.diverged = this.allot.submit(submission) !== !outcome.rejected;
    if (this.diverged)
      this.dispute(`app ${submission.app}: YARN ${outcome.rejected ? 'rejects' : 'accepts'} it`, {
        agrees: () => false,
      });
    else this.admit(outcome);
  }

  async ask(app: App, tasks: YarnTaskSpec[]): Promise<void> {
    this.allot.ask(app, tasks);
    this.admit(await this.yarn('ask', { app: Number(app.id), tasks }));
  }

  async release(container: number): Promise<void> {
    this.allot.release(this.allot.containers[container]!);
    this.admit(await this.yarn('release', { container }));
  }

  async finish(app: App): Promise<void> {
    this.allot.finish(app);
    this.admit(await this.yarn('finish', { app: Number(app.id) }));
  }

  /** Offers one node to both. A reservation, like a hold, counts as no grant. */
  async offer({ node: number }: OracleNode): Promise<StepResult> {
    const { allot } = this;
    const node = allot.node(number);
    const outcome = await this.yarn('heartbeat', { node: number });
    const granted = outcome.granted && allot.task(outcome.granted[0]!);
    const decide = (): SchedulingStep | undefined =>
      new Placer(allot.state, (other) => other === node).next();
    // FairScheduler gives up a reservation and uses its node in one heartbeat. Those are two steps in Allot.
    const givesUpToo = (step: SchedulingStep | undefined): boolean =>
      this.scenario.scheduler === 'fair' &&
      step?.kind === 'end-holds' &&
      outcome.unreserved?.includes(number) === true &&
      node.holds[0]?.task !== granted;
    const matches = (step: SchedulingStep | undefined): boolean =>
      givesUpToo(step) || (step?.kind === 'grant' ? step.task : undefined) === granted;
    let step = decide();
    let { unreserved = [] } = outcome;
    if (step && givesUpToo(step)) {
      allot.take(step);
      unreserved = unreserved.filter((other) => other !== number);
      step = decide();
    }
    this.agreement.count(granted ? 'grant' : 'no grant');
    if (!matches(step)) {
      const what = `node ${number}: YARN ${JSON.stringify(outcome)}, Allot ${describe(step)}`;
      this.dispute(what, { agrees: () => matches(decide()), offer: { step, outcome, node, decide } });
    } else if (this.asksHaveWaited) {
      const later = afterWaiting(allot.state, decide);
      if (!matches(later)) {
        const what = `event ${allot.state.seq}, node ${number}: Allot ${describe(later)}`;
        this.agreement.disagreements.push({ seed: this.seed, what, departure: departureAfterWaiting(later) });
      }
    }
    this.follow(node, { ...outcome, unreserved });
    this.admit(outcome);
    if (outcome.reserved) this.reservations.set(node, allot.task(outcome.reserved));
    return outcome;
  }

  /** Fails if the two states have drifted apart, which would make every comparison void. */
  async checkCounts(): Promise<void> {
    if (!this.diverged) deepStrictEqual(this.allot.counts(), { ...(await this.yarn('state', {})) });
  }

  private follow(node: Node, { granted, reserved, unreserved = [] }: StepResult): void {
    const { allot } = this;
    const holds = unreserved.flatMap((other) => allot.node(other).holds[0] ?? []);
    const task = granted && allot.task(granted[0]!);
    const met = holds.find((hold) => hold.task === task);
    const ended = holds.filter((hold) => hold !== met);
    allot.take({ kind: 'end-holds', endings: ended.map((hold) => ({ hold, reason: 'barred' })) });
    if (task) allot.take({ kind: 'grant', task, node, binding: undefined, hold: met });
    const holder = reserved && allot.task(reserved);
    // FairScheduler may reserve more nodes than an ask wants containers, which Allot's state cannot express.
    if (holder && holder.holds.length < holder.pending)
      allot.take({ kind: 'hold', task: holder, spots: [{ node, binding: undefined }] });
  }

  /**
   * Called last in each call: compares which apps each admission limit lets in. The order among those that get
   * in at once does not matter.
   */
  private admit({ runnable = [], admitted = [], unreserved = [] }: StepResult): void {
    const { allot, contested } = this;
    for (const node of unreserved) this.reservations.delete(allot.node(node));
    const passed = { dependency: runnable, 'app-limit': runnable, 'master-limit': admitted };
    const isDue = ({ id, gate }: App): boolean => gate !== undefined && passed[gate].includes(Number(id));
    const firstDue = (): App | undefined =>
      [...runnable, ...admitted].map((app) => allot.app(app)).find(isDue);
    const decide = (): App | undefined => {
      return new Admission(allot.state).next();
    };
    const matches = (app: App | undefined): boolean => (app ? isDue(app) : !firstDue());
    for (;;) {
      const [chosen, due] = [decide(), firstDue()];
      if (!due && (!chosen || contested.has(chosen))) return;
      this.agreement.count('admission');
      if (!matches(chosen) && !(chosen && contested.has(chosen))) {
        const what = `admission: YARN ${due?.id ?? 'nobody'}, Allot ${chosen?.id ?? 'nobody'}`;
        this.dispute(what, { agrees: () => matches(decide()), admission: { chosen, due } });
        if (chosen) contested.add(chosen);
      }
      const app = chosen && isDue(chosen) ? chosen : due;
      if (app) allot.take({ kind: 'admit', app });
    }
  }

  private dispute(what: string, dispute: Omit<DisputedDecision, 'state' | 'shares'>): void {
    const { state } = this.allot;
    const departure =
      this.scenario.scheduler === 'fair'
        ? fairDepartureOf({ ...dispute, state }, this.fairShares, this.reservations)
        : departureOf({ ...dispute, state, shares: this.shares });
    this.agreement.disagreements.push({ seed: this.seed, what: `event ${state.seq}, ${what}`, departure });
  }
}
