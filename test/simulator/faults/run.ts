import { verify } from '#audit/verify/verify';
import { runContention } from '../contention/contention';
import { runContest } from './contest';
import { type Coverage, singleFaults } from './coverage';
import { injectFaults } from './inject-faults';
import { RecoveryChecks } from './recovery-checks';
import { SimulatedCluster } from './simulated-cluster';
import { RandomWorkload } from './workload';
import { type Tracer, World } from './world';

const faultPhases = 2;
const commandsPerPhase = 250;
/** Message faults, and fault points that are never reached, do not count towards this. */
const minFaultsPerPhase = 2;
const maxPhaseMs = 600_000;

export interface SeedResult {
  seed: number;
  /** Absent if every check held. */
  problem?: string;
  /** Of the log's last commit, and so of all that the run wrote. */
  hash?: string;
  coverage: Coverage;
}

async function runFaultPhase(cluster: SimulatedCluster, workload: RandomWorkload): Promise<void> {
  const { world } = cluster;
  const { random, clock, coverage } = world;
  const faultCount = (): number => singleFaults.reduce((sum, kind) => sum + (coverage[kind] ?? 0), 0);
  const [enoughFaults, meanGapMs] = [faultCount() + minFaultsPerPhase, random.pick([20, 50, 80])];
  const send = (left: number): void => {
    workload.sendOne();
    if (left <= 1 && faultCount() >= enoughFaults) world.injecting = false;
    else clock.after(random.chance(30) ? 0 : random.between(1, 2 * meanGapMs), () => send(left - 1));
  };
  world.injecting = true;
  injectFaults(cluster, meanGapMs * random.pick([10, 25]));
  send(commandsPerPhase);
  await world.until('the fault phase to end', maxPhaseMs, () => !world.injecting);
  world.armed.clear();
  world.note(() => 'The faults stop');
}

async function simulate(world: World): Promise<void> {
  const cluster = new SimulatedCluster(world);
  const [workload, recovery] = [new RandomWorkload(cluster), new RecoveryChecks(cluster)];
  for (const node of ['n1', 'n2', 'n3', 'n4', 'n5']) cluster.boot(node);
  await world.resultOf('the first configuration', 5000, workload.configure());
  for (let round = 0; round < faultPhases; round++) {
    await runFaultPhase(cluster, workload);
    await recovery.requireRecovery();
  }
  await recovery.requireEmptied(workload);
  await runContest(cluster);
  await recovery.requireRecovery();
  await recovery.requireEmptied(workload);
  await recovery.requirePromptStart();
  await workload.eventReaders.requireAllHeard();
  const verdict = await verify([...world.database.commits]);
  if (!verdict.ok) world.fail(`audit verify fails at ${verdict.error.seq}: ${verdict.error.message}`);
}

/** One whole run of a cluster under faults, and one of another under contention. Everything follows from the seed. */
export async function runSeed(seed: number, trace?: Tracer): Promise<SeedResult> {
  const world = new World(seed, trace);
  await simulate(world).catch((error: Error) => (world.problem ??= error.stack));
  const contention = world.problem ? undefined : await runContention(seed, trace);
  for (const name of new Set([...world.fairness.applied, ...(contention?.applied ?? [])])) world.count(name);
  return {
    seed,
    problem: world.problem ?? contention?.problem,
    hash: world.database.commits.at(-1)?.hash,
    coverage: world.coverage,
  };
}
