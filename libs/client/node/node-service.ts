import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import { Refusal } from '#contracts/wire';
import { ContainerTable } from './container-table';
import { NodeLink } from './node-link';
import type { NodeFields, NodeOptions, RunningNode } from './options';
import { WakeSignal } from './wake-signal';

/** A wake can be lost, so an idle node asks anyway. */
const idleReportMs = 3000;
const reportDeadlineMs = 5000;
/** A late heartbeat is replaced by a fresh one, not repeated for long. */
const beatDeadlineMs = 1000;
const retryMs = 200;

const strayProblem = 'It is ending work that was placed elsewhere while it was away.';
const closedProblem = 'Its node service has been stopped.';

/** Keeps a `ContainerTable` and the cluster in step, with one heartbeat and one report under way at most. */
export class NodeService implements RunningNode {
  readonly joined: Promise<unknown>;
  readonly closed: Promise<void>;
  private readonly link: NodeLink;
  private readonly table: ContainerTable;
  private readonly describe: () => Promise<NodeFields>;
  private readonly onError: (error: Error) => void;
  private readonly everyMs: number;
  private readonly reportNow = new WakeSignal();
  private readonly beatNow = new WakeSignal();
  private isClosing = false;
  private isReplaced = false;
  /** Set once all work has stopped: until when its ends are still reported. */
  private leaveByMs: number | undefined;

  constructor(
    nats: NatsConnection,
    private readonly name: string,
    options: NodeOptions,
    private readonly deadlineMs: number,
  ) {
    const { start, stop, warn, describe, everyMs = 1000, onError, ...fields } = options;
    if (typeof start !== 'function' || typeof stop !== 'function')
      throw new Refusal('invalid', 'A node needs the functions "start" and "stop".');
    if (!(everyMs >= 1 && everyMs < 2 ** 31))
      throw new Refusal('invalid', `"everyMs" must be from 1 to ${2 ** 31 - 1}, not ${everyMs}.`);
    this.everyMs = everyMs;
    this.describe = async (): Promise<NodeFields> => ({ ...fields, ...(await describe?.()) });
    // Outside the loops, so that a throw is the author's uncaught exception and does not end one unseen.
    this.onError = (error): void =>
      queueMicrotask(() => (onError ? onError(error) : process.emitWarning(error)));
    this.link = new NodeLink(nats, name, this.onError);
    this.table = new ContainerTable({ start, stop, warn }, this.reportNow.wake, this.onError);
    // Before the first heartbeat, an order may be for a container that the last run has started.
    this.joined = this.beat(deadlineMs);
    this.closed = this.joined.then(
      () => this.serve(),
      () => undefined,
    );
    // As when its credential is revoked. The node will be lost, so its work must not go on.
    void nats.closed().then(() => this.close());
  }

  close(): Promise<void> {
    if (!this.isClosing) this.beatNow.wake();
    this.isClosing = true;
    this.table.close();
    return this.closed;
  }

  private async serve(): Promise<void> {
    const unsubscribe = this.link.listen(this.reportNow.wake, (id) => this.table.isRunning(id));
    const reporting = this.keepReporting();
    // The last of these says that it takes nothing, or the scheduler would place the same work here again.
    for (let isLast = false; !isLast;) {
      if (!this.isClosing) await this.beatNow.pause(this.everyMs);
      isLast = this.isClosing;
      await this.tryBeat();
    }
    const stopped = this.table.stopAll().then(() => {
      this.leaveByMs = performance.now() + this.deadlineMs;
      this.reportNow.wake();
      this.beatNow.wake();
    });
    while (this.leaveByMs === undefined) {
      await this.beatNow.pause(this.everyMs);
      if (this.leaveByMs === undefined) await this.tryBeat();
    }
    await Promise.all([stopped, reporting]);
    // This also frees what it has just been granted.
    await this.tryBeat({ healthy: false });
    unsubscribe();
  }

  private async beat(deadlineMs: number, changes?: Partial<NodeFields>): Promise<void> {
    const fields = await this.describe();
    const problem = this.isClosing ? closedProblem : this.table.anyStray && strayProblem;
    await this.link.heartbeat(
      { ...fields, ...(problem && { accepting: false, problem }), ...changes },
      deadlineMs,
    );
  }

  /** Two runs that both beat would end each other's containers for ever, so the earlier gives way. */
  private async tryBeat(changes?: Partial<NodeFields>): Promise<void> {
    if (this.isReplaced) return;
    this.isReplaced = await this.link.isReplaced(Math.min(this.everyMs, beatDeadlineMs));
    if (!this.isReplaced)
      return void (await this.link.attempt('heartbeat', () => this.beat(beatDeadlineMs, changes)));
    this.onError(new Refusal('conflict', `Another process now serves node ${this.name}, so this one stops.`));
    void this.close();
  }

  private async keepReporting(): Promise<void> {
    while (!this.isReplaced && !this.link.isClosed) {
      if (this.leaveByMs !== undefined && (!this.table.anyUnreported || performance.now() > this.leaveByMs))
        return;
      if (!(await this.link.attempt('report', () => this.exchange()))) await sleep(retryMs);
      else if (!this.table.anyUnreported && this.leaveByMs === undefined)
        await this.reportNow.pause(idleReportMs);
    }
  }

  private async exchange(): Promise<void> {
    const report = this.table.report();
    const answer = await this.link.report(report, Math.min(reportDeadlineMs, this.deadlineMs));
    const hadStray = this.table.anyStray;
    // A later run gets the same orders.
    if (answer.start.length > 0 && (await this.link.isReplaced(beatDeadlineMs))) answer.start = [];
    this.table.takeAnswer(report, answer);
    if (this.table.anyStray && !hadStray) this.beatNow.wake();
    // Starts wait for the strays, whose ends bring the next report.
    if (answer.more && !this.table.anyStray && !this.isClosing) this.reportNow.wake();
  }
}
