import type { DeviceInstances, WrittenAmounts } from '#contracts';
import { factsOf } from '../decisions/journal';
import type { WorkFolder } from '../folder/work-folder';
import type { Settings } from '../settings';
import type { GpuReading, GpuUse } from './gpu-use';
import { type GpuAccess, Gpus, type Host } from './gpus';
import { HealthCheck } from './health-check';
import { declaredGpuCount, hostAmounts, offeredResources, statedGpuCount } from './offered-resources';
import { Poller } from './poller';

export interface MachineState {
  resources: WrittenAmounts;
  attributes: Record<string, string>;
  devicesOut?: DeviceInstances;
  /** False while the machine should get no new work. */
  accepting: boolean;
  problem?: string;
}

type MachineSettings = Pick<Settings, 'resources' | 'attributes' | 'health'>;
type Folder = Pick<WorkFolder, 'path' | 'hasRebooted' | 'journalKeys' | 'readJournal'>;

/** The agent joins without waiting for a slower script, so that the jobs of the last agent are not left unwatched. */
const firstHealthCheckMs = 2000;

function areGpusHeld(folder: Folder): boolean {
  return (
    !folder.hasRebooted &&
    folder.journalKeys().some((key) => factsOf(folder.readJournal(key)).job?.gpus.length)
  );
}

/** The machine's hardware and health. Only `open` and `checkGpus` wait for another program. */
export class Machine {
  private readonly amounts = hostAmounts();
  private readonly health: { check: HealthCheck; poller: Poller } | undefined;

  private constructor(
    private readonly settings: MachineSettings,
    private readonly gpus: Gpus,
    { env, clock, logger }: Host,
  ) {
    if (!settings.health) return;
    const [{ intervalMs }, check] = [settings.health, new HealthCheck(settings.health, env, logger)];
    const work = (): Promise<number> => check.run().then(() => intervalMs);
    this.health = { check, poller: new Poller(work, intervalMs, clock, logger) };
  }

  static async open(
    settings: MachineSettings,
    folder: Folder,
    given: Pick<Host, 'clock' | 'logger'> & Partial<Host>,
  ): Promise<Machine> {
    const host = { root: '/', env: process.env, queryTimeoutMs: 30_000, ...given };
    const scope = {
      visible: host.env.CUDA_VISIBLE_DEVICES,
      count: statedGpuCount(settings.resources),
      declared: declaredGpuCount(settings.resources),
    };
    const beginning = { scope, areHeld: areGpusHeld(folder), hasRebooted: folder.hasRebooted };
    const machine = new Machine(settings, await Gpus.open(folder.path, beginning, host), host);
    const firstRun = machine.health?.poller.runNow();
    if (firstRun)
      await Promise.race([
        firstRun,
        new Promise<void>((resume) => host.clock.after(firstHealthCheckMs, resume)),
      ]);
    return machine;
  }

  /** Whether it has GPUs whose device files are known, and so can be hidden. */
  get hasGpuDevices(): boolean {
    return this.gpus.canHide;
  }

  describe(): MachineState {
    const { instances, out, problem } = this.gpus.inventory;
    const unhealthy = this.health?.check.problem;
    return {
      ...offeredResources(this.settings, this.amounts, instances),
      devicesOut: out.length > 0 ? { gpu: out } : undefined,
      accepting: unhealthy === undefined,
      problem: [unhealthy, problem].filter(Boolean).join(' ') || undefined,
    };
  }

  /** Throws if one of the instances is out. */
  gpuAccess(instances: number[]): GpuAccess {
    return this.gpus.access(instances);
  }

  /** As last measured, if that was after `sinceMs`. GPUs are measured only while this is being called. */
  gpuUse(instances: number[], pids: number[], sinceMs: number): GpuUse {
    return this.gpus.use(instances, pids, sinceMs);
  }

  /** The same measurement, GPU by GPU. */
  gpuReading(instances: number[], sinceMs: number): GpuReading | undefined {
    return this.gpus.reading(instances, sinceMs);
  }

  /** While this is on, the GPUs are measured about twice a second. */
  watchGpus(isOn: boolean): void {
    this.gpus.watchClosely(isOn);
  }

  /** Call when a job with GPUs has failed: it learns of a lost GPU long before the next query would. */
  checkGpus(): Promise<void> {
    return this.gpus.check();
  }

  /** Says which of these instances has failed, as far as is known, and how. */
  gpuFault(instances: number[]): string | undefined {
    return instances.map((number) => this.gpus.inventory.faultOf(number)).find(Boolean);
  }

  close(): void {
    this.gpus.close();
    this.health?.poller.stop();
    this.health?.check.close();
  }
}
