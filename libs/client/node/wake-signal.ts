/** `after` returns what cancels the timer. */
interface Timers {
  after(delayMs: number, run: () => void): () => void;
}

const realTimers: Timers = {
  after(delayMs, run) {
    const timer = setTimeout(run, delayMs);
    return (): void => clearTimeout(timer);
  },
};

/** Wakes one loop from its pause. A wake while the loop is busy ends its next pause, so none is missed. */
export class WakeSignal {
  private isSet = false;
  private endPause: (() => void) | undefined;

  constructor(private readonly clock: Timers = realTimers) {}

  readonly wake = (): void => {
    this.isSet = true;
    this.endPause?.();
  };

  async pause(longestMs: number): Promise<void> {
    if (!this.isSet) {
      const cancel = this.clock.after(longestMs, this.wake);
      await new Promise<void>((resolve) => (this.endPause = resolve));
      cancel();
    }
    this.isSet = false;
  }
}
