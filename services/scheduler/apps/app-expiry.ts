import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Cluster } from '#core/cluster/cluster';
import type { App } from '#core/cluster/entities';
import { hasEnded } from '#core/cluster/tasks';
import { endApp } from '#core/commands/end-app';
import { Faults } from '#runtime/replica/faults';
import { PeriodicTasks } from '#runtime/replica/periodic-tasks';
import { Bus, Clock } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { SilenceDetector } from '#runtime/replica/silence-detector';

/** A look costs a pass over all apps, so it is made only this many times in each period of expiry. */
const looksPerExpiry = 20;
const appsAtOnce = 100;

const holdsLeases = (app: App): boolean =>
  !hasEnded(app) && app.tasks.some(({ record, running }) => running > 0 && !record.command);

/** Fails apps that hold leases and have fallen silent. Like heartbeats, signs of life stay out of the log. */
@Injectable()
export class AppExpiry implements OnModuleInit {
  /** By `app <id>` or, for a watch of all their apps, `user <name>`. */
  private heardAtMs = new Map<string, number>();
  private readonly waiting = new Map<string, number>();
  private readonly silence: SilenceDetector;
  private lookedAtMs = 0;
  private isExpiring = false;

  constructor(
    private readonly replica: Replica,
    private readonly clock: Clock,
    private readonly periodic: PeriodicTasks,
    private readonly faults: Faults,
    bus: Bus,
  ) {
    this.silence = new SilenceDetector(bus, clock, (nowMs) => this.look(nowMs));
  }

  onModuleInit(): void {
    this.periodic.startAsLeader('scheduler', () => this.silence.restart());
  }

  /** A caller counts as heard for as long as its call waits. One that is refused does not count after that. */
  async during<Result>(whose: 'app' | 'user', name: string, call: () => Promise<Result>): Promise<Result> {
    const { waiting, replica } = this;
    if (replica.uncommittedState.config.appExpiry === 0) return call();
    const key = `${whose} ${name}`;
    waiting.set(key, (waiting.get(key) ?? 0) + 1);
    try {
      const result = await call();
      this.heardAtMs.set(key, this.clock.now());
      return result;
    } finally {
      if (waiting.get(key) === 1) waiting.delete(key);
      else waiting.set(key, waiting.get(key)! - 1);
    }
  }

  private look(nowMs: number): void {
    const state = this.replica.uncommittedState;
    const expiryMs = state.config.appExpiry * 1000;
    if (expiryMs === 0) return this.heardAtMs.clear();
    if (this.isExpiring || nowMs - this.lookedAtMs < expiryMs / looksPerExpiry) return;
    this.lookedAtMs = nowMs;
    const kept = new Map<string, number>();
    for (const app of state.apps.values()) {
      if (!holdsLeases(app)) continue;
      // Its time starts when it is first seen with a lease.
      const key = `app ${app.id}`;
      kept.set(key, Math.max(this.heardAtMs.get(key) ?? nowMs, this.heardAtMs.get(`user ${app.user}`) ?? 0));
    }
    this.heardAtMs = kept;
    const silent = [...state.apps.values()].filter((app) => this.isSilent(state, app, nowMs));
    this.isExpiring = true;
    void this.expire(silent.map(({ id }) => id).reverse(), nowMs)
      .catch((error: unknown) => this.faults.inBackground(error, 'Could not end a silent app'))
      .finally(() => (this.isExpiring = false));
  }

  private isSilent({ config }: Cluster, app: App, nowMs: number): boolean {
    const keys = [`app ${app.id}`, `user ${app.user}`];
    if (config.appExpiry === 0 || !this.heardAtMs.has(keys[0]!) || keys.some((key) => this.waiting.has(key)))
      return false;
    const heardAtMs = Math.max(
      this.silence.listeningSinceMs,
      ...keys.map((key) => this.heardAtMs.get(key) ?? 0),
    );
    return nowMs - heardAtMs > config.appExpiry * 1000;
  }

  /** One write at a time, however many apps there are. After a failure, the next look finds them again. */
  private async expire(ids: string[], asOfMs: number): Promise<void> {
    while (ids.length > 0) {
      const some = ids.splice(-appsAtOnce).reverse();
      await this.replica.write('scheduler', (transaction) => {
        const { state } = transaction;
        const message = `The app held leases and made no app.allocate or app.watch call for ${state.config.appExpiry} s (appExpiry).`;
        for (const id of some) {
          const app = state.apps.get(id);
          if (app && holdsLeases(app) && this.isSilent(state, app, asOfMs))
            endApp(transaction, app, { state: 'failed', message }, { cause: app.changed });
        }
        return (): void => {};
      });
    }
  }
}
