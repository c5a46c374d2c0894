import type { Report, ReportAnswer } from '#contracts';
import { limits } from '#contracts/wire';
import { ContainerRun, type Finished } from './container-run';
import type { Handlers } from './options';

/** The rest of a report is for the ids of what runs. */
const finishedBytes = limits.requestBytes / 4;

/** The containers that run on a node, and those whose end the scheduler has yet to acknowledge. */
export class ContainerTable {
  private readonly runs = new Map<string, ContainerRun>();
  private readonly ends = new Map<string, Finished>();
  private readonly strays = new Set<string>();
  private isClosed = false;

  constructor(
    private readonly handlers: Handlers,
    private readonly onEnd: () => void,
    private readonly onError: (error: Error) => void,
  ) {}

  get anyUnreported(): boolean {
    return this.ends.size > 0;
  }

  /** While there is one, room that the scheduler gives out may still be taken. */
  get anyStray(): boolean {
    return this.strays.size > 0;
  }

  isRunning(id: string): boolean {
    return this.runs.has(id);
  }

  /** Names every container, since the scheduler would order one that is left out to be started. */
  report(): Report {
    const report: Report = {
      running: [...this.runs.keys()],
      finished: [],
      confirmsStops: true,
      skipsLeases: true,
    };
    let bytes = 0;
    for (const end of this.ends.values()) {
      if (bytes <= finishedBytes) bytes += Buffer.byteLength(JSON.stringify(end));
      if (bytes <= finishedBytes || report.finished.length === 0) report.finished.push(end);
      else report.running.push(end.id);
    }
    return report;
  }

  takeAnswer(report: Report, answer: ReportAnswer): void {
    for (const { id } of report.finished) this.ends.delete(id);
    for (const id of answer.stray) if (this.runs.has(id)) this.strays.add(id);
    for (const id of answer.stop) {
      // One that was never started is confirmed too.
      if (!this.has(id)) this.ends.set(id, { id, reason: 'node-lost' });
      this.runs.get(id)?.stop();
    }
    for (const order of answer.start) {
      if (this.isClosed || this.anyStray || this.has(order.id)) continue;
      const run = new ContainerRun(order, this.handlers, this.onError);
      this.runs.set(order.id, run);
      void run.ended.then((end) => this.finish(end));
    }
    const aheadMs = Date.now() - Date.parse(answer.now);
    for (const { id, deadline } of answer.warn) void this.runs.get(id)?.warn(deadline, aheadMs);
  }

  /** Nothing is started from now on. */
  close(): void {
    this.isClosed = true;
  }

  async stopAll(): Promise<void> {
    const runs = [...this.runs.values()];
    for (const run of runs) run.stop();
    await Promise.all(runs.map(({ ended }) => ended));
  }

  private has(id: string): boolean {
    return this.runs.has(id) || this.ends.has(id);
  }

  private finish(end: Finished): void {
    this.runs.delete(end.id);
    this.strays.delete(end.id);
    this.ends.set(end.id, end);
    this.onEnd();
  }
}
