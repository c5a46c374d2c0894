import type { PeriodicTask } from './periodic-tasks';
import type { Bus, Clock } from './ports';

const sweepMs = 250;
/** Sweeps further apart than this mean that this process was away, and not those that it listens for. */
const outageMs = 1500;

/** Has a service look for nodes or apps that have fallen silent, without blaming them for an outage of its own. */
export class SilenceDetector implements PeriodicTask {
  readonly failure = 'Could not look for what has fallen silent';
  /** Everyone counts as heard at this time: when this process began to listen, or came back from an outage. */
  listeningSinceMs = 0;
  private sweptAtMs = -Infinity;

  constructor(
    private readonly bus: Pick<Bus, 'roundTrip'>,
    private readonly clock: Clock,
    private readonly look: (nowMs: number) => void,
  ) {}

  /** Call when the process becomes the leader: it has heard nobody yet. */
  restart(): this {
    this.sweptAtMs = -Infinity;
    return this;
  }

  intervalMs(): number {
    return sweepMs;
  }

  async run(): Promise<void> {
    // Once this is back, every message that the bus took before it has been heard. It fails while NATS is away.
    const isConnected = await this.bus.roundTrip().then(
      () => true,
      () => false,
    );
    if (!isConnected) return void this.restart();
    const nowMs = this.clock.now();
    if (nowMs - this.sweptAtMs > outageMs) this.listeningSinceMs = nowMs;
    this.sweptAtMs = nowMs;
    this.look(nowMs);
  }
}
