import { isDeepStrictEqual } from 'node:util';
import type { Answers, Request, Success } from '#contracts';
import { eventsHeardBy } from '../checker/heard-events';
import { eventsOf } from '../checker/logged-event';
import type { SimulatedCluster } from './simulated-cluster';

interface Reader {
  user: string;
  types?: Request<'event.read'>['types'];
  after: number;
  epoch?: number;
  heard: object[];
  isAsking?: boolean;
}

const catchUpMs = 30_000;

/** Programs that follow `event.read` from the start of the log, through all faults. */
export class EventReaders {
  private readonly readers: Reader[] = [
    { user: 'alice', after: 0, heard: [] },
    { user: 'bob', types: ['app.*', 'container.ended', 'node.lost'], after: 0, heard: [] },
    { user: 'admin', after: 0, heard: [] },
  ];

  constructor(private readonly cluster: SimulatedCluster) {}

  /** One reader takes its next page, unless it is waiting for one. */
  readOnce(): void {
    const { random } = this.cluster.world;
    const reader = random.pick(this.readers)!;
    if (!reader.isAsking) void this.read(reader, { wait: 1, limit: random.pick([3, 40, undefined]) });
  }

  /** Each reads to the end of the log, and must then have had exactly its events, once each and in order. */
  async requireAllHeard(): Promise<void> {
    const { world } = this.cluster;
    await world.until('readers of events to be answered', catchUpMs, () =>
      this.readers.every(({ isAsking }) => !isAsking),
    );
    for (const reader of this.readers) {
      const end = world.seq;
      const catchUp = async (): Promise<void> => {
        while (reader.after < end && !world.problem) await this.read(reader, {});
      };
      await world.resultOf('a reader of events to catch up', catchUpMs, catchUp());
      const { user, types, after, heard } = reader;
      const isWanted = (type: string): boolean =>
        types?.some((pattern) => type.startsWith(pattern.replace('*', ''))) ?? true;
      const owed = eventsHeardBy(user, world.database.commits.flatMap(eventsOf)).filter(
        ({ seq, type }) => seq <= after && isWanted(type),
      );
      const longer = owed.length < heard.length ? heard : owed;
      const place = longer.findIndex((_, at) => !isDeepStrictEqual(heard[at], owed[at]));
      if (place >= 0)
        world.fail(`${user} read ${JSON.stringify(heard[place])} in place of ${JSON.stringify(owed[place])}`);
      if (owed.length > 0) world.count('events compared');
    }
  }

  private async read(reader: Reader, more: Request<'event.read'>): Promise<void> {
    const { world, client } = this.cluster;
    const { user, types, after, epoch } = reader;
    reader.isAsking = true;
    const answer = await client.call('event.read', { after, epoch, types, ...more }, user);
    reader.isAsking = false;
    if (!answer.ok) return world.fail(`event.read refused ${user}: ${answer.error.message}`);
    const reply = JSON.parse(JSON.stringify(answer)) as Success<Answers['event.read']>;
    reader.heard.push(...reply.events);
    [reader.after, reader.epoch] = [reply.seq, reply.epoch];
  }
}
