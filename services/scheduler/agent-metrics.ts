import { Counter, Gauge, Registry } from 'prom-client';
import type { ContainerEnded, EndReason, NodeState } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { findContainer } from '#core/cluster/lookup';
import { shownStateOf } from '#core/cluster/nodes';
import type { MetricFamily } from '#runtime/metrics/report';

/** How a container ended, with `exited` told apart by its exit code. */
type Outcome = Exclude<EndReason, 'exited'> | 'succeeded' | 'failed';

const noOutcomes: Record<Outcome, 0> = {
  succeeded: 0,
  failed: 0,
  released: 0,
  killed: 0,
  preempted: 0,
  'node-lost': 0,
  timeout: 0,
  'out-of-memory': 0,
  'idle-gpu': 0,
};

/**
 * What the agents have reported, summed over their nodes. So a node needs no port and no scrape, and the number of
 * series does not grow with the cluster.
 */
export class AgentMetrics {
  private readonly registry = new Registry();
  private readonly agents = new Gauge({
    name: 'allot_agents',
    help: 'Nodes that have an agent, in each state.',
    labelNames: ['state'],
    registers: [this.registry],
  });
  private readonly troubled = this.gauge('allot_agents_with_problem', 'Agents that report a problem.');
  private readonly containers = this.gauge(
    'allot_agent_containers',
    'Live containers on nodes with an agent.',
  );
  private readonly stuck = this.gauge(
    'allot_agent_stuck_containers',
    'Those that were told to stop, and have not.',
  );
  private readonly devicesOut = this.gauge(
    'allot_agent_devices_out',
    'Devices that agents have taken out of use.',
  );
  private readonly ended = new Counter({
    name: 'allot_agent_ended_containers_total',
    help: 'Containers that ended on nodes with an agent.',
    labelNames: ['outcome'],
    registers: [this.registry],
  });

  constructor() {
    this.reset();
  }

  /** A series that began at 1 would hide its first increase. */
  reset(): void {
    this.ended.reset();
    for (const outcome of Object.keys(noOutcomes)) this.ended.inc({ outcome }, 0);
  }

  countEnd({ container, reason, exitCode, error }: ContainerEnded, state: Cluster): void {
    const node = findContainer(state, container)?.nodeId;
    if (node === undefined || !state.nodes.get(node)?.description.agent) return;
    const succeeded = exitCode === undefined ? error === undefined : exitCode === 0;
    const outcome: Outcome = reason !== 'exited' ? reason : succeeded ? 'succeeded' : 'failed';
    this.ended.inc({ outcome });
  }

  measure({ nodes }: Cluster): void {
    const states: Record<NodeState, number> = {
      running: 0,
      silent: 0,
      unhealthy: 0,
      draining: 0,
      drained: 0,
      lost: 0,
    };
    const sums = { troubled: 0, containers: 0, stuck: 0, devicesOut: 0 };
    for (const node of nodes.values()) {
      const { agent, problem, devicesOut = {} } = node.description;
      if (!agent) continue;
      states[shownStateOf(node)]++;
      if (node.state === 'lost') continue;
      if (problem) sums.troubled++;
      sums.containers += node.containers.size;
      sums.stuck += node.stuck.length;
      sums.devicesOut += Object.values(devicesOut).flat().length;
    }
    for (const [state, count] of Object.entries(states)) this.agents.set({ state }, count);
    for (const [name, sum] of Object.entries(sums)) this[name as keyof typeof sums].set(sum);
  }

  read(): Promise<MetricFamily[]> {
    return this.registry.getMetricsAsJSON();
  }

  private gauge(name: string, help: string): Gauge {
    return new Gauge({ name, help, registers: [this.registry] });
  }
}
