import { Injectable, type OnModuleInit } from '@nestjs/common';
import { snapshotFormat } from '#core/cluster/snapshot';
import { PeriodicTasks } from '#runtime/replica/periodic-tasks';
import { Clock, Logger, Metrics, Store } from '#runtime/replica/ports';
import { LogPace } from './log-pace';

const checkMs = 2000;
/** A snapshot is due after this many events, or after any event and this long. */
const dueEvents = 100_000;
const dueMs = 30_000;
/** After a snapshot the service rests this many times as long as it took, to leave the cores to scheduling. */
const restFactor = 10;

/** With this many events since the last snapshot there is no rest, since a restart would fold them all. */
const overdueEvents = 500_000;

/** Runs `writeSnapshot` where it cannot hold up the commit loop. */
export abstract class SnapshotWriter {
  /** Gives the position of the snapshot. */
  abstract write(): Promise<number>;
  /** Gives how many there were. */
  abstract replaceDamaged(): Promise<number>;
}

/** Decides when a snapshot is due, while this copy is the audit service's leader. */
@Injectable()
export class SnapshotKeeper implements OnModuleInit {
  private lastSeq: number | undefined;
  private lastAtMs = 0;
  private restUntilMs = 0;
  private replaceAtMs = 0;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly logger: Logger,
    private readonly periodic: PeriodicTasks,
    private readonly writer: SnapshotWriter,
    private readonly metrics: Metrics,
    private readonly pace: LogPace,
  ) {}

  onModuleInit(): void {
    this.periodic.startAsLeader('audit', () => {
      [this.lastSeq, this.lastAtMs] = [undefined, this.clock.now()];
      return {
        failure: 'Could not write a snapshot',
        intervalMs: (): number => checkMs,
        run: (): Promise<void> => this.replaceDamaged().finally(() => this.writeIfDue()),
      };
    });
  }

  /** Whichever process reads a snapshot marks it if it is damaged. */
  private async replaceDamaged(): Promise<void> {
    const startMs = this.clock.now();
    if (startMs < this.replaceAtMs || (await this.store.damagedSnapshots(snapshotFormat)).length === 0)
      return;
    const count = await this.writer
      .replaceDamaged()
      .finally(() => (this.replaceAtMs = this.endOfRest(startMs)));
    this.lastSeq = undefined;
    this.metrics.countReplacedSnapshots(count);
    this.logger.warn({ count }, 'Replaced damaged snapshots');
  }

  private endOfRest(startMs: number): number {
    const nowMs = this.clock.now();
    return nowMs + Math.min(10 * dueMs, (nowMs - startMs) * restFactor);
  }

  private async writeIfDue(): Promise<void> {
    const { store, clock, logger } = this;
    this.lastSeq ??= (await store.snapshots(snapshotFormat))[0]?.seq ?? 0;
    const { seq, yields } = this.pace.look();
    if (seq === this.lastSeq) return;
    if (this.lastSeq > 0 && !(await store.commitAt(this.lastSeq))) this.lastSeq = 0;
    const startMs = clock.now();
    const due = startMs - this.lastAtMs >= dueMs ? 1 : dueEvents;
    const waits = yields || startMs < this.restUntilMs;
    if (!(await store.commitAt(this.lastSeq + (waits ? overdueEvents : due)))) return;
    this.lastSeq = await this.writer.write().finally(() => (this.restUntilMs = this.endOfRest(startMs)));
    this.lastAtMs = clock.now();
    logger.info({ seq: this.lastSeq }, 'Wrote a snapshot');
  }
}
