import type { GpuCount, GpuReport, LiveUsage, Usage } from '#contracts';
import type { JobFacts, JobHeader } from '../decisions/journal';
import type { Machine } from '../machine/machine';
import type { Cgroups } from './cgroups';
import { CpuShare, isContended } from './cpu-shares';
import { GpuMeter } from './gpu-meter';
import { JobCpu } from './job-cpu';
import { JobMemory } from './job-memory';
import { type ProcessStat, readStat } from './proc-files';
import { ProcessTable } from './process-table';

/** How often `sample` is to be called. A busy job that is near its limit is looked at each time. */
export const sampleMs = 100;
/** Any other job is looked at in every fifth round. */
const usualRounds = 5;
/** MiB that a job can take in those five. */
const nearLimit = 2048;
/** A job that has done nothing for this many looks gets half as many. */
const asleepAfterLooks = 10;
/** A job with more is looked at less often in proportion, so that it takes no more of the agent's time. */
const processesPerLook = 250;

interface Measured {
  header: JobHeader;
  monitor: number;
  processes: ProcessStat[];
  /** It is looked at in the rounds that this divides. */
  period: number;
  idleLooks: number;
  /** What this holds it to, where the kernel does not. */
  limit: number;
  memory: JobMemory;
  cpu: JobCpu;
  share: CpuShare | undefined;
  gpu: { sum: number; count: number; peakMemory?: number };
  gpuMeter: GpuMeter | undefined;
}

export interface UsagePorts {
  now(): number;
  gpuUse: Machine['gpuUse'];
  gpuReading: Machine['gpuReading'];
  overLimit(key: string, memory: number): void;
  failed(error: unknown): void;
  cgroups: Cgroups | undefined;
}

const rounded = (value: number): number => Math.round(value * 1000) / 1000;

/** Measures running jobs from /proc, and holds them to the limits that no cgroup does. */
export class UsageSampler {
  private readonly jobs = new Map<string, Measured>();
  private readonly table = new ProcessTable();
  private round = 0;

  constructor(private readonly ports: UsagePorts) {}

  follow(header: JobHeader, monitor: number): void {
    const { key, memoryLimit, vcores, atMs } = header;
    if (this.jobs.has(key)) return;
    const { cgroups } = this.ports;
    const limit = memoryLimit === undefined || cgroups?.holdsAllMemory(key) ? Infinity : memoryLimit;
    this.jobs.set(key, {
      ...{ header, monitor, limit, processes: [], period: 1, idleLooks: 0, gpu: { sum: 0, count: 0 } },
      memory: new JobMemory(limit, () => this.ports.now()),
      cpu: new JobCpu(atMs),
      gpuMeter: header.gpus.length > 0 ? new GpuMeter(this.ports.now()) : undefined,
      share: cgroups?.weighs(key) ? undefined : new CpuShare(vcores),
    });
  }

  /** Undefined for a job that is not followed. */
  live(key: string): LiveUsage | undefined {
    const job = this.jobs.get(key);
    return job && { ...usageOf(job), memory: Math.ceil(job.memory.current), vcores: rounded(job.cpu.vcores) };
  }

  /** Undefined while no job has a GPU. */
  gpuReports(): GpuReport[] | undefined {
    const reports = [...this.jobs.values()].flatMap(
      ({ header, gpuMeter }) => gpuMeter?.report(header.id, this.ports.now()) ?? [],
    );
    return reports.length > 0 ? reports : undefined;
  }

  gpuCountOf(key: string): GpuCount | undefined {
    return this.jobs.get(key)?.gpuMeter?.count;
  }

  /** As last seen while its monitor lived. */
  processesOf(key: string): ProcessStat[] {
    return this.jobs.get(key)?.processes ?? [];
  }

  /** Adds the kernel's own counts, which the monitor has put in the journal. */
  finish(key: string, { job: header, exit, empty }: JobFacts): Usage | undefined {
    const job = this.jobs.get(key);
    this.jobs.delete(key);
    const sampled = job && usageOf(job);
    if (!empty) return sampled;
    const highWaterMark = empty.peakKiB / 1024;
    const peak = job?.memory.peakWith(highWaterMark) ?? highWaterMark;
    return {
      ...sampled,
      // The kernel kills at the very limit, however fast a job gets there.
      peakMemory: (exit?.outOfMemory && header?.memoryLimit) || Math.ceil(peak),
      cpuSeconds: rounded(Math.max(sampled?.cpuSeconds ?? 0, empty.cpuSeconds)),
    };
  }

  sample(): void {
    const round = ++this.round;
    const due = [...this.jobs.values()].filter(({ period }) => round % period === 0);
    if (due.length > 0) this.table.refresh();
    for (const job of due) this.look(job);
    if (round % usualRounds !== 0) return;
    this.shareCpu();
    const holders = new Map<number, number>();
    for (const { header } of this.jobs.values())
      for (const instance of header.gpus) holders.set(instance, (holders.get(instance) ?? 0) + 1);
    for (const job of this.jobs.values()) if (job.header.gpus.length > 0) this.lookAtGpus(job, holders);
  }

  private look(job: Measured): void {
    const { header, memory, cpu } = job;
    const processes = this.table.descendantsOf(job.monitor);
    // What was last seen of a job whose monitor has died is needed to find its processes.
    if (processes.length === 0) return;
    job.idleLooks = isUnchanged(job.processes, processes) ? job.idleLooks + 1 : 0;
    job.processes = processes;
    if (job.idleLooks === 0) {
      cpu.look(processes, readStat(job.monitor)?.childCpuSeconds);
      memory.look(processes, this.ports.cgroups?.memoryOf(header.key));
    }
    cpu.updateRate(this.ports.now());
    job.period = roundsFor(job) * Math.ceil(processes.length / processesPerLook);
    this.enforce(job);
    // Not awaited: one large job's count must not delay the looks at the others.
    memory.refine().then(
      () => this.enforce(job),
      (error: unknown) => this.ports.failed(error),
    );
  }

  private enforce({ header, memory, limit }: Measured): void {
    if (memory.current > limit) this.ports.overLimit(header.key, Math.ceil(memory.current));
  }

  private shareCpu(): void {
    const busy = [...this.jobs.values()].filter(({ share, cpu }) => share && cpu.vcores > 0);
    if (busy.length < 2 || !isContended()) return;
    const largest = busy.reduce((most, { share }) => Math.max(most, share!.share), 0);
    for (const { share, processes } of busy) share!.adjust(processes, largest);
  }

  private lookAtGpus({ header, processes, gpu, gpuMeter }: Measured, holders: Map<number, number>): void {
    const pids = processes.map(({ pid }) => pid);
    const { utilization, memory } = this.ports.gpuUse(header.gpus, pids, header.atMs);
    if (utilization !== undefined) [gpu.sum, gpu.count] = [gpu.sum + utilization, gpu.count + 1];
    if (memory !== undefined) gpu.peakMemory = Math.max(gpu.peakMemory ?? 0, memory);
    const areShared = header.gpus.map((instance) => holders.get(instance)! > 1);
    gpuMeter?.look(this.ports.gpuReading(header.gpus, header.atMs), areShared, this.ports.now());
  }
}

function roundsFor({ idleLooks, limit, memory }: Measured): number {
  if (idleLooks === 0 && limit - memory.current < nearLimit) return 1;
  return idleLooks < asleepAfterLooks ? usualRounds : 2 * usualRounds;
}

function isUnchanged(before: ProcessStat[], now: ProcessStat[]): boolean {
  const fields = ['pid', 'cpuSeconds', 'childCpuSeconds', 'residentPages'] as const;
  return (
    before.length === now.length &&
    now.every((one, at) => fields.every((field) => one[field] === before[at]![field]))
  );
}

function usageOf({ memory, cpu, gpu }: Measured): Usage {
  return {
    peakMemory: Math.ceil(memory.peak),
    cpuSeconds: rounded(cpu.seconds),
    gpuUtilization: gpu.count > 0 ? Math.round((10 * gpu.sum) / gpu.count) / 10 : undefined,
    peakGpuMemory: gpu.peakMemory,
  };
}
