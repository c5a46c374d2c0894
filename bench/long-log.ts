import { translate } from '#config/translate';
import { Cluster } from '#core/cluster/cluster';
import { dueForRetirement } from '#core/cluster/evolve/retirement';
import { containerId } from '#core/cluster/lookup';
import { applyConfiguration } from '#core/commands/apply-configuration';
import { applyStep } from '#core/commands/apply-step';
import { takeHeartbeat } from '#core/commands/heartbeat';
import { takeReport } from '#core/commands/report';
import { retirementThrough } from '#core/commands/retention';
import { firstOf } from '#core/commands/steps';
import { submit } from '#core/commands/submit';
import { Planner } from '#core/placement/planner';
import { appView } from '#core/views/apps';
import { containerView } from '#core/views/containers';
import { endOf, genesis } from '#runtime/replica/chain';
import type { Batch, Clock, Log } from '#runtime/replica/ports';
import { Transaction } from '#runtime/replica/transaction';
import { PayloadExtractor } from '../services/scheduler/payloads/payload-extractor';
import { type Workload, configFiles } from './workloads';

/** An app's containers end over this many commits, so that its story is spread over the log. */
const endingCommits = 20;
const commitsPerInsert = 50;
const commitEveryMs = 100;
/** The generator decides when a commit is full. */
const stillClock = { now: () => 0 } as Clock;

/**
 * Writes a long log with the real core. The workload fills the cluster; then, in each commit, the oldest apps end
 * as many containers as one app has, and a new app takes their room.
 */
export class LongLog {
  readonly state = new Cluster();
  private readonly planner = new Planner(this.state);
  private readonly extractor = new PayloadExtractor('bench', () => 'unnamed');
  /** Where the stored log ends. After `growTo`, the state is there too. */
  written = genesis;
  private unwritten: Batch[] = [];
  private nowMs = Date.now() - 86_400_000 / 2;
  /** Apps are called `app-0` and so on. */
  submitted = 0;

  constructor(
    private readonly workload: Workload,
    private readonly log: Log,
  ) {
    this.state.watchers = this.planner.watchers;
    this.commit((draft) => {
      draft.writeAs('queue-config');
      applyConfiguration(draft, translate(configFiles(workload)), {}, 'admin');
      draft.writeAs('node-registry');
      for (const { id, heartbeat } of workload.nodes) takeHeartbeat(draft, id, heartbeat);
    });
  }

  async growTo(seq: number): Promise<void> {
    while (this.state.seq < seq) {
      this.commit((draft) => this.turnOver(draft));
      if (this.unwritten.length >= commitsPerInsert) await this.flush();
    }
    await this.flush();
  }

  private turnOver(draft: Transaction): void {
    const { apps, containers } = this.workload;
    const ending = this.submitted - apps.length;
    for (let place = Math.max(0, ending - endingCommits + 1); place <= ending; place++)
      this.finishSome(draft, `app-${place}`, containers / apps.length / endingCommits);
    const { user, spec } = apps[this.submitted % apps.length]!;
    submit(draft, this.extractor.fromApp({ ...spec, id: `app-${this.submitted++}` }).spec, user);
    for (let step = this.planner.next(); step; step = this.planner.next()) applyStep(draft, step);
    this.retire(draft);
  }

  private finishSome(draft: Transaction, id: string, count: number): void {
    const all = this.state.apps.get(id)!.containers.after(0);
    for (const container of firstOf(all, count, ({ state }) => state !== 'ended'))
      takeReport(draft, container.nodeId, {
        running: [],
        finished: [{ id: containerId(container), exitCode: 0 }],
      });
  }

  private retire(draft: Transaction): void {
    const { state } = this;
    const through = retirementThrough(state, draft.nowMs);
    if (through === undefined) return;
    const { apps, containers } = dueForRetirement(state, through);
    draft.archive(
      apps.map((app) => ({ app: appView(state, app), fingerprint: app.submission.fingerprint })),
      containers.map((container) => containerView(state, container)),
    );
    draft.emit({ type: 'history.retired', cause: through });
  }

  private commit(decide: (draft: Transaction) => void): void {
    const draft = new Transaction(this.state, (this.nowMs += commitEveryMs), new Map(), stillClock);
    decide(draft);
    const last = this.unwritten.at(-1)?.commits.at(-1);
    this.unwritten.push(draft.seal(last ? endOf(last) : this.written));
  }

  private async flush(): Promise<void> {
    // A row of archived containers never spans two retirements, so a write ends at each.
    while (this.unwritten.length > 0) {
      const retirement = this.unwritten.findIndex(({ containers }) => containers.length > 0);
      const batches = this.unwritten.splice(0, retirement + 1 || Infinity);
      const commits = batches.flatMap((batch) => batch.commits);
      if (commits.length === 0) continue;
      await this.log.lock(this.written);
      await this.log.commit({
        commits,
        apps: batches.flatMap(({ apps }) => apps),
        payloads: [],
        containers: batches.at(-1)!.containers,
      });
      this.written = endOf(commits.at(-1)!);
    }
  }
}
