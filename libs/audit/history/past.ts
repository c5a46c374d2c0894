import { snapshotFormat } from '#core/cluster/snapshot';
import { Follower, isOnChain } from '#runtime/replica/follower';
import type { Log, Position } from '#runtime/replica/ports';
import type { QuestionPorts } from './ports';

/** Loading a part of a snapshot takes about as long as folding this many events. */
const eventsPerPart = 2000;

/** A state that is moved to any position: forward from where it is, or from the nearest snapshot. */
export class Past {
  private readonly follower: Follower;

  /** `beforeReading` may throw, to stop a replay between two stretches of the log. */
  constructor(
    private readonly ports: QuestionPorts,
    beforeReading: () => void,
  ) {
    const log: Pick<Log, 'read'> = {
      read: (...from) => {
        beforeReading();
        return ports.log.read(...from);
      },
    };
    this.follower = new Follower(log, ports.store, ports.logger);
  }

  /** `end` is the end of a commit. The state is good until the next call. */
  async at(end: Position): Promise<Follower> {
    const { follower, ports } = this;
    const { seq } = follower.position;
    const usable = follower.consistent && seq <= end.seq && (await isOnChain(ports.store, follower.position));
    const nearest = (await ports.store.snapshots(snapshotFormat)).find((head) => head.seq <= end.seq);
    const isQuicker = !nearest || nearest.seq - seq < nearest.parts * eventsPerPart;
    if (usable && isQuicker) await follower.catchUp(end.seq);
    else await follower.load(end.seq);
    return follower;
  }
}
