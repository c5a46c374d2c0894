import type {
  Comparison,
  QueueComparison,
  QueueConfiguration,
  QueueTemplate,
  ReplayTotals,
} from '#contracts';
import type { Recording } from './recording';
import { type ReplayResult, type Variant, replay } from './replay';
import type { ReplayScenario } from './scenario';

const idleAssumption =
  'An idleGpuTimeout stops nothing that was not really stopped, since the log does not tell when GPUs were idle.';

function stopsIdleJobs(
  queue: (QueueTemplate & Partial<Pick<QueueConfiguration, 'queues'>>) | undefined,
): boolean {
  if (!queue) return false;
  const { idleGpuTimeout, queues = [], autoCreate } = queue;
  return Boolean(idleGpuTimeout) || [...queues, autoCreate?.leaf, autoCreate?.parent].some(stopsIdleJobs);
}

/** Replays a scenario under the new variant, and under the old if there is one. */
export function compare(
  scenario: ReplayScenario & Partial<Pick<Recording, 'real'>>,
  variants: { old?: Variant; new: Variant },
  progress?: (run: 'old' | 'new', part: number) => void,
): Comparison {
  // The new one first: it is the one that may be refused.
  const after = replay(scenario, variants.new, (part) => progress?.('new', part));
  const before = variants.old && replay(scenario, variants.old, (part) => progress?.('old', part));
  const paths = new Set(Object.keys({ ...scenario.real, ...before?.queues, ...after.queues }));
  const queues = [...paths].sort().map((queue): QueueComparison => {
    const [real, old] = [scenario.real?.[queue], before?.queues[queue]];
    return {
      queue,
      real,
      old,
      new: after.queues[queue],
      errorMs: real && old && old.meanWaitMs - real.meanWaitMs,
    };
  });
  const totalsOf = ({ queues: _queues, ...totals }: ReplayResult): ReplayTotals => totals;
  const hasIdleTimeout = [variants.old, variants.new].some((one) =>
    stopsIdleJobs(one?.configuration?.config.root),
  );
  return {
    queues,
    runs: { old: before && totalsOf(before), new: totalsOf(after) },
    assumptions: [...scenario.assumptions, ...(hasIdleTimeout ? [idleAssumption] : [])],
  };
}
