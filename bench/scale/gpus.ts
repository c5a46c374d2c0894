import { RoundPlanner } from '../../services/preemption/round-planner';
import { BareCore } from './bare-core';
import { gpuWorkload } from './gpu-workload';
import { type Measurement, quantile } from './measurement';

const [smallNodes, smallRuns, maxGraces] = [50, 3, 10];

interface GpuRun {
  /** The time for each container, while the cluster fills and while room is taken back. */
  fillMsEach: number;
  reclaimMsEach: number;
  longestRoundMs: number;
  /** The reasons of the proposals that were made. */
  reasons: Set<string>;
}

/** Fills the cluster, and then preempts, a grace at a time, until that comes to rest. */
export function runGpus(nodes: number, clockMs = (): number => performance.now()): GpuRun {
  const workload = gpuWorkload(nodes);
  const { files, apps: borrowers, claimants } = workload;
  const core = new BareCore(workload, files);
  const startMs = clockMs();
  core.submit(borrowers);
  core.settle();
  const [filledMs, filled] = [clockMs(), core.granted];

  core.submit(claimants);
  core.settle();
  const [rounds, reasons] = [new RoundPlanner(clockMs), new Set<string>()];
  let longestRoundMs = 0;
  for (let [graces, isAtRest] = [0, false]; !isAtRest; graces++) {
    if (graces === maxGraces) throw new Error(`Preemption did not come to rest in ${maxGraces} graces`);
    isAtRest = true;
    for (let more = true; more;) {
      const { proposals, cut, tookMs } = rounds.plan(core.state, core.nowMs);
      longestRoundMs = Math.max(longestRoundMs, tookMs);
      for (const proposal of proposals) {
        reasons.add(proposal.reason);
        core.emit(proposal);
      }
      core.settle();
      isAtRest &&= proposals.length === 0;
      more = cut;
    }
    core.nowMs += core.state.config.preemption.grace * 1000;
    core.settle();
  }
  const served = claimants
    .map(({ spec }) => core.state.apps.get(spec.id)!)
    .filter(({ running }) => running > 0);
  // In a small cluster, a gang may be larger than what is left of its queue's guarantee.
  if (served.length < 0.9 * claimants.length)
    throw new Error(`Only ${served.length} of ${claimants.length} claimants got room`);
  const claimed = served.reduce((sum, { running }) => sum + running, 0);
  const [fillMsEach, reclaimMsEach] = [(filledMs - startMs) / filled, (clockMs() - filledMs) / claimed];
  return { fillMsEach, reclaimMsEach, longestRoundMs, reasons };
}

export function gpus(): Measurement[] {
  runGpus(smallNodes);
  const large = runGpus(10 * smallNodes);
  const small = Array.from({ length: smallRuns }, () => runGpus(smallNodes));
  const phases = [
    { cost: 'fillMsEach', what: 'GPU containers placed in free room' },
    { cost: 'reclaimMsEach', what: 'GPU containers placed by preemption' },
  ] as const;
  return [
    ...phases.flatMap(({ cost, what }): Measurement[] => {
      const smallMs = quantile(
        small.map((run) => run[cost]),
        0.5,
      );
      return [
        { what: `${what}, on ${10 * smallNodes} nodes`, unit: '/s', value: 1000 / large[cost] },
        {
          what: `The cost of each, from ${smallNodes} to ${10 * smallNodes} nodes`,
          unit: 'x',
          value: large[cost] / smallMs,
          target: { under: 2 },
        },
      ];
    }),
    {
      what: 'Longest preemption round among GPUs',
      unit: ' ms',
      value: large.longestRoundMs,
      target: { under: 100 },
    },
  ];
}
