import type { Clock } from '#runtime/replica/ports';
import type { World } from './world';

/** After this long a standby ends the sessions of a process that has stopped beating. */
const sessionsEndedAfterMs = 2000;
const longestPauseMs = 4000;

/**
 * One process from its start to its death, with its clock. Whatever reaches it goes through `deliver`, so it
 * can be paused and killed.
 */
export class SimulatedHost implements Clock {
  dead = false;
  /**
   * While it is set, each reading of the clock takes time, so that transactions run out of time in the middle
   * of their work.
   */
  deciding = false;
  /** For each of its database sessions, a function that ends it. */
  readonly sessions = new Set<() => void>();
  private backlog: (() => void)[] | undefined;
  private shownMs = 0;
  private readonly originMs: number;
  private readonly clockReadMs: number;

  constructor(
    private readonly world: World,
    readonly name: string,
    private readonly onDeath: () => void,
  ) {
    this.originMs = world.clock.now();
    this.clockReadMs = world.random.pick([0, 0.25, 1, 3]);
  }

  now(): number {
    const trueMs = this.world.clock.now() - this.originMs;
    // It runs ahead by little, so that the time that it takes is not mistaken for a node's silence.
    const spentMs = this.deciding && this.shownMs < trueMs + 20 ? this.clockReadMs : 0;
    return (this.shownMs = Math.max(trueMs, this.shownMs + spentMs));
  }

  wallMs(): number {
    return this.world.clock.wallMs();
  }

  after(delayMs: number, action: () => void): () => void {
    let cancelled = false;
    const fire = (): void => void (cancelled || action());
    const cancel = this.world.clock.after(Math.ceil(delayMs), () => this.deliver(fire));
    return () => {
      cancelled = true;
      cancel();
    };
  }

  yieldToEventLoop(): Promise<void> {
    return new Promise((resume) => this.after(0, resume));
  }

  deliver(action: () => void): void {
    if (this.dead) return;
    if (this.backlog) this.backlog.push(action);
    else action();
  }

  /** As SIGSTOP, and SIGCONT some time later. */
  pause(): void {
    if (this.backlog) return;
    const { world } = this;
    const backlog: (() => void)[] = (this.backlog = []);
    const forMs = world.random.between(1, longestPauseMs);
    if (forMs > sessionsEndedAfterMs) world.clock.after(sessionsEndedAfterMs, () => this.endSessions());
    world.endsAfter(forMs, () => {
      world.note(() => `${this.name} wakes`);
      this.backlog = undefined;
      for (const action of backlog) this.after(0, action);
    });
  }

  die(): void {
    if (this.dead) return;
    this.dead = true;
    this.endSessions();
    this.onDeath();
  }

  endSessions(): void {
    for (const end of this.sessions) end();
  }
}
