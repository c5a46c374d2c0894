import type { Clock } from '#runtime/replica/ports';

const maxBlockedMs = 2000;

/** One transaction's hold on the lock. */
export interface LockHold {
  /** False once released, or ended by a waiter. */
  readonly held: boolean;
  release(): void;
}

/** The log's lock: first come, first served, and a holder that keeps others waiting for 2 s loses it. */
export class MemoryLock {
  private holder: LockHold | undefined;
  private readonly waiters: ((hold: LockHold) => void)[] = [];
  private cancelEviction: (() => void) | undefined;

  constructor(private readonly clock: Clock) {}

  get isWanted(): boolean {
    return this.waiters.length > 0;
  }

  /** Another transaction has the lock, so the waiters' 2 s start again. */
  renew(): void {
    this.cancelEviction?.();
    this.cancelEviction = undefined;
    this.passOn();
  }

  take(): Promise<LockHold> {
    return new Promise((resolve) => {
      this.waiters.push(resolve);
      this.passOn();
    });
  }

  private passOn(): void {
    if (!this.holder && this.waiters.length > 0) {
      this.holder = this.newHold();
      this.waiters.shift()?.(this.holder);
    }
    if (this.waiters.length > 0) {
      this.cancelEviction ??= this.clock.after(maxBlockedMs, () => this.holder?.release());
    }
  }

  private newHold(): LockHold {
    const hold = {
      held: true,
      release: (): void => {
        if (!hold.held) return;
        hold.held = false;
        this.holder = undefined;
        this.renew();
      },
    };
    return hold;
  }
}
