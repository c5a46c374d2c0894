import type { StartOrder } from '#contracts';
import type { Exit, JournalEntry, Signalled } from '../../../services/agent/decisions/journal';
import { headerOf } from '../../../services/agent/launch/launch-request';
import type { World } from './world';

/** What a container does is in its command: its app, how long it runs, and its exit code. */
export function commandOf(app: string, runMs: number, exitCode: number): string[] {
  return [app, String(runMs), String(exitCode)];
}

/** What a job does on SIGTERM. A `wrapper` dies at once, and leaves a child that saves. */
const manners = ['dies', 'saves', 'saves', 'goes on', 'wrapper'] as const;

/** A job's processes and their monitor. It keeps the journal as monitor/Job.pm does, whether or not an agent listens. */
export class SimulatedJob {
  readonly journal: JournalEntry[];
  readonly id: string;
  /** Whether any process of it is left. */
  isAlive = true;
  /** Set by the first process's exit, with the signal that it answered, if it did. */
  exit: { atMs: number; answered?: Signalled; wasSignalled: boolean } | undefined;
  private readonly manner: (typeof manners)[number];
  private wasSignalled = false;

  constructor(
    private readonly world: World,
    order: StartOrder,
    private readonly changed: (job: SimulatedJob) => void,
  ) {
    const { clock, random } = world;
    const [, runMs, exitCode] = order.command.map(Number);
    this.id = order.id;
    this.journal = [{ job: headerOf(order, 'nobody', clock.now()) }, { process: { pid: 2 } }];
    this.manner = random.pick(manners)!;
    const leftoverMs = random.chance(15) ? random.between(1, 1500) : 0;
    clock.after(runMs!, () => this.end({ code: exitCode }, leftoverMs));
  }

  signal(signalled: Signalled): void {
    const { clock, random } = this.world;
    if (!this.isAlive) return;
    this.record({ signalled });
    if (!signalled.signal) return;
    this.wasSignalled = true;
    const saveMs = random.between(1, 1500);
    if (signalled.signal === 'KILL') {
      clock.after(random.between(1, 50), () => {
        this.end({ signal: 9 }, 0, signalled);
        this.empty();
      });
    } else if (this.manner === 'saves') clock.after(saveMs, () => this.end({ code: 0 }, 0, signalled));
    else if (this.manner !== 'goes on')
      clock.after(1, () => this.end({ signal: 15 }, this.manner === 'wrapper' ? saveMs : 0, signalled));
  }

  /** The machine goes down. The journal stays as it is. */
  vanish(): void {
    this.isAlive = false;
  }

  private end(how: Pick<Exit, 'code' | 'signal'>, leftoverMs: number, answered?: Signalled): void {
    if (this.exit || !this.isAlive) return;
    const { clock } = this.world;
    this.exit = { atMs: clock.now(), answered, wasSignalled: this.wasSignalled };
    this.world.processes.exited(this);
    this.record({ exit: { ...how, atMs: clock.now() } });
    if (leftoverMs === 0) this.empty();
    else clock.after(leftoverMs, () => this.empty());
  }

  private empty(): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.record({ empty: { cpuSeconds: 0, peakKiB: 0 } });
  }

  record(entry: JournalEntry): void {
    this.journal.push(entry);
    this.world.note(() => `${this.id} ${JSON.stringify(entry)}`);
    this.world.clock.after(1, () => this.changed(this));
  }
}
