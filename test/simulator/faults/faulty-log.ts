import type { ArchivedApp, Batch, LockedTail, Log, Position, Tail } from '#runtime/replica/ports';
import { type MemoryLog, InjectedFailure } from '../ports/memory-log';
import {
  type CommitFault,
  type FaultKind,
  type FaultPoint,
  commitFaults,
  faultPoints,
  overlapFaults,
} from './coverage';
import type { SimulatedHost } from './host';
import type { World } from './world';

const overlapFaultPercent = { under: 15, last: 50 };
/** For each run and place, so that they do not crowd out the other faults. */
const maxOverlapFaults = 3;
const armedAtCommits = faultPoints.filter((point): point is FaultPoint & CommitFault =>
  commitFaults.some((fault) => fault === point),
);

/** A call takes time to reach the database, and its answer time to come back. */
function remoteCall<Result>(world: World, host: SimulatedHost, work: () => Promise<Result>): Promise<Result> {
  const { clock, random } = world;
  return new Promise((resolve, reject) =>
    clock.after(random.between(0, world.databaseLagMs), () => {
      const outcome = world.databaseOutages > 0 ? Promise.reject(new InjectedFailure('It is down.')) : work();
      outcome.then(
        (result) => host.after(random.between(1, 3), () => resolve(result)),
        (error: Error) => host.after(random.between(1, 3), () => reject(error)),
      );
    }),
  );
}

/** Wraps a port whose methods all give promises, so that each call has a network's delay. */
export function remote<Port extends object>(world: World, host: SimulatedHost, port: Port): Port {
  return new Proxy(port, {
    get:
      (_, method) =>
      (...values: unknown[]): Promise<unknown> =>
        remoteCall(world, host, () =>
          (Reflect.get(port, method) as (...values: unknown[]) => Promise<unknown>).apply(port, values),
        ),
  });
}

/** A process's connection to the log. The fault points around the lock and the commit are here. */
export class FaultyLog implements Log {
  private session: MemoryLog;
  /** Whether it has committed under its present hold of the lock. */
  private overlaps = false;

  constructor(
    private readonly world: World,
    private readonly host: SimulatedHost,
  ) {
    this.session = this.connect();
    host.sessions.add(() => (this.session.down = true));
  }

  read(from: Position): Promise<Tail> {
    return this.call((session) => session.read(from));
  }

  async lock(from: Position): Promise<LockedTail> {
    const { world, host } = this;
    this.overlaps = false;
    const locked = await this.call(async (session) => {
      const tail = await session.lock(from);
      if (world.triggers('crash holding the lock', host.name)) host.die();
      else if (world.triggers('pause holding the lock', host.name)) host.pause();
      return tail;
    });
    host.deciding = true;
    return locked;
  }

  nowMs(): Promise<number> {
    return this.call((session) => session.nowMs());
  }

  archivedApps(ids: string[]): Promise<ArchivedApp[]> {
    return this.call((session) => session.archivedApps(ids));
  }

  commit(batch: Batch): Promise<void> {
    this.host.deciding = false;
    return this.append(batch, this.overlaps ? 'last' : undefined, (session) => session.commit(batch));
  }

  async commitKeepingLock(batch: Batch): Promise<{ othersWait: boolean }> {
    this.overlaps = true;
    this.world.count('batch decided during a commit');
    const result = await this.append(batch, 'under', (session) => session.commitKeepingLock(batch));
    if (result.othersWait) this.world.count('overlap with a writer waiting');
    return result;
  }

  unlock(): Promise<boolean> {
    this.host.deciding = false;
    return this.call((session) => session.unlock()).catch(() => false);
  }

  private append<Result>(
    batch: Batch,
    place: keyof typeof overlapFaults | undefined,
    commit: (session: MemoryLog) => Promise<Result>,
  ): Promise<Result> {
    const { world, host } = this;
    return this.call(async (session) => {
      const fault = (place && this.overlapFault(place)) ?? this.armedFault();
      if (fault === 'crash before a commit') host.die();
      if (fault === 'pause before a commit') host.pause();
      if (fault === 'failed commit that did not land') throw new InjectedFailure('It broke.');
      if (fault === 'failed commit that lands late') {
        // The caller gives up, while its old session keeps the lock and goes on until it finds the caller gone.
        this.session = this.connect();
        const landed = (): void => world.checkNewCommits();
        world.endsAfter(world.random.between(1, 1500), () => void session.commit(batch).then(landed, landed));
        throw new InjectedFailure('It timed out.');
      }
      const result = await commit(session);
      world.checkNewCommits();
      if (fault === 'failed commit that landed') throw new InjectedFailure('It broke.');
      if (fault === 'crash after a commit') host.die();
      if (fault === 'pause after a commit') host.pause();
      return result;
    });
  }

  /** Overlaps come in bursts, which a fault that is armed now and then would seldom meet. */
  private overlapFault(place: keyof typeof overlapFaults): CommitFault | undefined {
    const { world, host } = this;
    const faults: readonly FaultKind[] = overlapFaults[place];
    const isDue =
      world.injecting && faults.filter((fault) => world.coverage[fault]).length < maxOverlapFaults;
    if (!isDue || !world.random.chance(overlapFaultPercent[place])) return undefined;
    const fault = world.random.pickWithoutRepeats(faults);
    world.recordFault(fault, host.name);
    return commitFaults[faults.indexOf(fault)];
  }

  private armedFault(): CommitFault | undefined {
    return armedAtCommits.find((fault) => this.world.triggers(fault, this.host.name));
  }

  private async call<Result>(work: (session: MemoryLog) => Promise<Result>): Promise<Result> {
    try {
      return await remoteCall(this.world, this.host, () => work(this.session));
    } catch (error) {
      this.host.deciding = false;
      this.session.down = true;
      this.session = this.connect();
      // A session that a waiting writer has ended is expected. Any other error is a fault of the product.
      throw /session was ended/.test(String(error)) ? new InjectedFailure(String(error)) : error;
    }
  }

  private connect(): MemoryLog {
    const session = this.world.database.log();
    session.tailCommits = this.world.random.pick([1000, 1000, 20]);
    return session;
  }
}
