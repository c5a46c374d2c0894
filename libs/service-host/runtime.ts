import { NatsBus, connectNats } from '#lib/bus';
import { PostgresLog, PostgresSeats, PostgresStore, migrate } from '#lib/event-log';
import { type Logger, type Ports, Replica, Seating } from '#lib/replica';
import { RefusedHeartbeats } from '#lib/roles';
import { Link } from './link';
import { systemClock } from './system-clock';

export interface Servers {
  natsUrl: string;
  databaseUrl: string;
}

/** The real ports, which all the services of one process share. */
export class Runtime {
  readonly seating: Seating;
  readonly link: Link;
  readonly refusedHeartbeats: RefusedHeartbeats;
  private replica: Replica | undefined;

  private constructor(
    readonly servers: Servers,
    readonly ports: Ports & { log: PostgresLog; store: PostgresStore; bus: NatsBus },
  ) {
    this.seating = new Seating(new PostgresSeats(servers.databaseUrl, ports.logger), ports.logger);
    this.link = new Link(ports.bus, this.seating, ports.logger);
    this.refusedHeartbeats = new RefusedHeartbeats(ports);
  }

  static async open(servers: Servers, logger: Logger): Promise<Runtime> {
    await migrate(servers.databaseUrl);
    // A process has folded its own commits already, so it need not hear them.
    const bus = new NatsBus(await connectNats(servers.natsUrl, { noEcho: true, ignoreAuthErrorAbort: true }));
    const store = await PostgresStore.open(servers.databaseUrl).catch(async (error: unknown) => {
      // An open connection would keep alive a process that serves nothing, and nobody would restart it.
      await bus.connection.close();
      throw error;
    });
    const log = new PostgresLog(servers.databaseUrl, logger);
    return new Runtime(servers, { log, store, bus, clock: systemClock, logger });
  }

  async startReplica(): Promise<Replica> {
    const replica = new Replica(this.ports, this.seating);
    await replica.start();
    return (this.replica = replica);
  }

  /** Answers what it has taken, hands the seats on, and disconnects. */
  async close(): Promise<void> {
    const { log, store, bus } = this.ports;
    await this.replica?.stop();
    await this.seating.stop();
    await Promise.all([log.close(), store.close()]);
    await Promise.race([
      bus.roundTrip().catch(() => {}),
      new Promise((done) => setTimeout(done, 1000).unref()),
    ]);
    await bus.connection.close();
  }
}
