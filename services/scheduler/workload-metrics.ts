import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Histogram } from 'prom-client';
import type { EndReason, Event } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import type { App, Queue } from '#core/cluster/entities';
import { shownStateOf, takesWork } from '#core/cluster/nodes';
import type { LeafCounts, LeafWork, WorkloadReport } from '#runtime/metrics/report';
import { ProcessStatus } from '#runtime/nest/process-status';
import { LeaderElection } from '#runtime/replica/leader-election';
import { Replica } from '#runtime/replica/replica';
import { AgentMetrics } from './agent-metrics';
import { GpuMetrics } from './gpu-metrics';
import { maintenanceMetrics } from './maintenance-metrics';

const countedEndings: Partial<Record<EndReason, keyof LeafCounts>> = {
  preempted: 'preempted',
  'out-of-memory': 'outOfMemory',
};

/** Counts waits, preemptions and out-of-memory ends once they are committed. It keeps nothing of a queue that is gone. */
@Injectable()
export class WorkloadMetrics implements OnModuleInit {
  /** Tells the first of the containers that an app got in one millisecond from the others. */
  private readonly started = new WeakSet<App>();
  private counts = new WeakMap<Queue, LeafCounts>();
  private readonly agents = new AgentMetrics();
  private gpus: GpuMetrics | undefined;
  private readonly waits = new Histogram({
    name: 'allot_app_wait_seconds',
    help: "From an app's submission to its first container, in all queues.",
    buckets: [0.1, 1, 5, 15, 60, 300, 900, 3600, 14_400, 86_400],
    registers: [],
  });

  constructor(
    private readonly replica: Replica,
    private readonly election: LeaderElection,
    private readonly status: ProcessStatus,
  ) {}

  onModuleInit(): void {
    this.replica.observe('scheduler', (events, _firstSeq, atMs) => this.count(events, atMs));
    this.status.addWorkload(() => this.read());
    // Prometheus takes a counter that falls for a restart, but would take an old count that returns for news.
    this.election.whileLeader('scheduler', () => (): void => {
      this.counts = new WeakMap();
      this.gpus = undefined;
      this.waits.reset();
      this.agents.reset();
    });
  }

  async read(): Promise<WorkloadReport> {
    const now = await this.replica.read((state) => {
      this.agents.measure(state);
      this.gpusFrom(this.replica.nowMs).countRunning(state, this.replica.nowMs);
      return { leaves: this.leavesOf(state), ...nodesOf(state) };
    });
    const maintenance = await (await this.replica.read(maintenanceMetrics)).getMetricsAsJSON();
    return { ...now, metrics: [await this.waits.get(), ...(await this.agents.read()), ...maintenance] };
  }

  private count(events: readonly Event[], atMs: number): void {
    const { apps, queues } = this.replica.uncommittedState;
    const gpus = this.gpusFrom(atMs);
    for (const event of events) {
      gpus.count(event, this.replica.uncommittedState, atMs);
      if (event.type !== 'container.granted' && event.type !== 'container.ended') continue;
      if (event.type === 'container.ended') this.agents.countEnd(event, this.replica.uncommittedState);
      const ending = event.type === 'container.ended' ? countedEndings[event.reason] : undefined;
      if (event.type === 'container.ended' && !ending) continue;
      const app = apps.get(event.app);
      const isStart = app?.startedAtMs === atMs && !this.started.has(app);
      const queue = app && (ending ?? isStart) && queues.get(app.queuePath);
      if (!queue) continue;
      if (ending) this.countsOf(queue)[ending]++;
      else this.countStart(app, this.countsOf(queue), (atMs - app.submittedAtMs) / 1000);
    }
  }

  /** A new leader counts from its first commit or scrape, since it does not know the log's time before. */
  private gpusFrom(atMs: number): GpuMetrics {
    return (this.gpus ??= new GpuMetrics(atMs, (queue) => this.countsOf(queue)));
  }

  private countStart(app: App, counts: LeafCounts, waitSeconds: number): void {
    this.started.add(app);
    counts.started++;
    counts.waited += waitSeconds;
    this.waits.observe(waitSeconds);
  }

  private countsOf(queue: Queue): LeafCounts {
    let counts = this.counts.get(queue);
    if (!counts) this.counts.set(queue, (counts = { started: 0, waited: 0, preempted: 0, outOfMemory: 0 }));
    return counts;
  }

  private leavesOf(state: Cluster): WorkloadReport['leaves'] {
    const { nowMs } = this.replica;
    const leaves: Record<string, LeafWork> = {};
    for (const queue of state.queues.values()) {
      if (queue.settings.leaf && (queue.apps > 0 || this.counts.has(queue)))
        leaves[queue.path] = { ...this.countsOf(queue), pending: 0, running: 0, longestWait: 0 };
    }
    for (const app of state.apps.values()) {
      if (app.state !== 'pending' && app.state !== 'running') continue;
      const leaf = leaves[app.queuePath]!;
      leaf[app.state]++;
      if (app.state === 'pending' && app.pending > 0)
        leaf.longestWait = Math.max(leaf.longestWait, Math.round(nowMs - app.submittedAtMs) / 1000);
    }
    return leaves;
  }
}

function nodesOf({ nodes }: Cluster): Pick<WorkloadReport, 'nodes' | 'nodesNotAccepting'> {
  const counts = { running: 0, silent: 0, unhealthy: 0, draining: 0, drained: 0, lost: 0 };
  let nodesNotAccepting = 0;
  for (const node of nodes.values()) {
    const state = shownStateOf(node);
    counts[state]++;
    if (state === 'running' && !takesWork(node)) nodesNotAccepting++;
  }
  return { nodes: counts, nodesNotAccepting };
}
