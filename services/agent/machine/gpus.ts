import { existsSync } from 'node:fs';
import type { Logger } from '#runtime/replica/ports';
import { readProc } from '../limits/proc-files';
import { DeviceFiles } from './device-files';
import type { Gpu } from './gpu';
import { type Beginning, GpuInventory } from './gpu-inventory';
import { type GpuReading, type GpuUse, type Measurement, readingOf, useOf } from './gpu-use';
import { NumberingFile } from './numbering-file';
import { type NoListing, NvidiaSmi } from './nvidia-smi';
import { Poller, type Timers } from './poller';

/** What a job may and may not see of the GPUs. */
export interface GpuAccess {
  /** For `CUDA_VISIBLE_DEVICES`. */
  visible: string;
  /** The device files of the GPUs that it was not granted. */
  hidden: string[];
}

/** The machine, as the agent meets it. */
export interface Host {
  /** Has `dev` and `proc`. */
  root: string;
  env: NodeJS.ProcessEnv;
  clock: Timers;
  logger: Logger;
  /** How long nvidia-smi may take. Without persistence mode it takes seconds for each GPU. */
  queryTimeoutMs: number;
}

const [shortestPauseMs, longestPauseMs] = [5000, 300_000];
/** Keeps nvidia-smi to half a percent of a core. */
const pausePerCpuMs = 200;
/** While a job may be stopped as idle: the mean pause, or as long as keeps nvidia-smi to a tenth of a core. */
const [closePauseMs, closePausePerCpuMs] = [500, 10];
/** The sampler asks twice a second, while a job holds a GPU. */
const measuredForMs = 5000;
/** A job that has just started does not wait a whole pause for its first measurement. */
const firstMeasurementPart = 0.2;

/** Of the children that this process has waited for, which the kernel counts in hundredths of a second. */
function childrenCpuMs(): number {
  const stat = readProc('self/stat');
  const [user = 0, system = 0] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(13, 15)
    .map(Number);
  return (user + system) * 10;
}

/** Keeps an inventory up to date from nvidia-smi, and answers from what it last heard. */
export class Gpus {
  private readonly poller: Poller;
  private measurement: Measurement | undefined;
  private askedAtMs = -Infinity;
  /** Whether a job has failed since the last query began. */
  private isSuspect = false;
  private isWatchingClosely = false;

  private constructor(
    readonly inventory: GpuInventory,
    private readonly smi: NvidiaSmi,
    private readonly files: DeviceFiles,
    private readonly saved: NumberingFile,
    private readonly host: Host,
  ) {
    this.poller = new Poller(() => this.query(), shortestPauseMs, host.clock, host.logger);
  }

  static async open(folder: string, beginning: Omit<Beginning, 'earlier'>, host: Host): Promise<Gpus> {
    const { clock, logger } = host;
    const smi = new NvidiaSmi(host.env, host.queryTimeoutMs);
    const [files, saved] = [new DeviceFiles(host.root, () => clock.now()), new NumberingFile(folder, logger)];
    const isUnused = beginning.scope.count === 0 && !beginning.areHeld;
    const listing = isUnused
      ? { failure: 'nvidia-smi is not needed', isNotInstalled: true }
      : await smi.list();
    const found: Gpu[] | NoListing = 'failure' in listing ? listing : await files.withMinors(listing.gpus);
    const inventory = new GpuInventory({ ...beginning, earlier: saved.read() }, found, clock.now());
    const gpus = new Gpus(inventory, smi, files, saved, host);
    gpus.save();
    const isNotInstalled = 'failure' in found && found.isNotInstalled;
    if ('failure' in found && !isNotInstalled)
      logger.warn({ cause: found.failure }, 'nvidia-smi failed, so no GPU is detected');
    if (isNotInstalled && !inventory.anyDetected) gpus.poller.stop();
    else gpus.poller.start();
    return gpus;
  }

  /** Whether there are device files, and it is known which of them a job needs. */
  get canHide(): boolean {
    return this.files.any && (this.inventory.instances.length === 0 || this.anyNamed);
  }

  /** Throws if one of the instances is out: the order was given before the scheduler knew. */
  access(numbers: number[]): GpuAccess {
    const { instances, out } = this.inventory;
    const unusable = numbers.find((number) => !instances[number] || out.includes(number));
    if (unusable !== undefined)
      throw new Error(this.inventory.faultOf(unusable) ?? `gpu[${unusable}] is no longer offered.`);
    const granted = numbers.map((number) => instances[number]!);
    return {
      visible: granted.map(({ uuid, assumed, index }) => uuid ?? assumed ?? index).join(),
      // CUDA counts only the GPUs that it can open, so hiding some would change what a number means.
      hidden: granted.length === 0 || this.anyNamed ? this.files.hiddenFrom(granted) : [],
    };
  }

  use(numbers: number[], pids: number[], sinceMs: number): GpuUse {
    const granted = numbers.flatMap((number) => this.inventory.instances[number] ?? []);
    this.askedAtMs = this.host.clock.now();
    if (this.measurement && this.measurement.atMs >= sinceMs) return useOf(this.measurement, granted, pids);
    this.poller.runAfter(firstMeasurementPart);
    return {};
  }

  reading(numbers: number[], sinceMs: number): GpuReading | undefined {
    const granted = numbers.map((number) => this.inventory.instances[number]);
    return this.measurement && this.measurement.atMs >= sinceMs
      ? readingOf(this.measurement, granted)
      : undefined;
  }

  watchClosely(isOn: boolean): void {
    if (isOn && !this.isWatchingClosely) this.poller.runAfter(0);
    this.isWatchingClosely = isOn;
  }

  /** Asks nvidia-smi at once, because a job with GPUs has failed. */
  check(): Promise<void> {
    this.isSuspect = true;
    return this.poller.runNow();
  }

  close(): void {
    this.poller.stop();
    this.smi.close();
  }

  private get anyNamed(): boolean {
    return this.inventory.instances.some(({ uuid }) => uuid);
  }

  /** Gives the pause before the next. */
  private async query(): Promise<number> {
    const { inventory, host, isSuspect } = this;
    const [atMs, cpuMs, before] = [host.clock.now(), childrenCpuMs(), inventory.problem];
    this.isSuspect = false;
    const listing = await this.smi.list();
    if ('failure' in listing) inventory.fail(listing.failure, host.clock.now(), isSuspect && !listing.isHung);
    else inventory.take(await this.files.withMinors(listing.gpus));
    this.save();
    if (inventory.problem !== before)
      host.logger.warn({ problem: inventory.problem }, 'The GPUs have changed');
    if (atMs - this.askedAtMs > measuredForMs) this.measurement = undefined;
    else if ('failure' in listing) this.measurement = { atMs, boards: [], processes: undefined };
    else {
      const processes = (await this.smi.processes())?.filter(({ pid }) => existsSync(`/proc/${pid}`));
      this.measurement = { atMs, boards: listing.boards, processes };
    }
    return Math.min(this.pauseAfter(childrenCpuMs() - cpuMs), longestPauseMs);
  }

  /** A close watch has uneven pauses, so that it cannot fall into step with a job that works at intervals. */
  private pauseAfter(costMs: number): number {
    return this.isWatchingClosely
      ? Math.max(closePauseMs, costMs * closePausePerCpuMs) * (0.5 + Math.random())
      : Math.max(shortestPauseMs, costMs * pausePerCpuMs);
  }

  private save(): void {
    const { scope, instances } = this.inventory;
    this.saved.write({ scope, instances });
  }
}
