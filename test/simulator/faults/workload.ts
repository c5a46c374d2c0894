import type { Request } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { anyConfiguration } from '../random-configuration';
import {
  booking,
  heartbeat,
  maintenance,
  maintenanceAt,
  nodes,
  queues,
  submissionOf,
  taskNames,
  taskOrGang,
  users,
} from '../random-requests';
import { EventReaders } from './event-readers';
import type { Answer } from './network';
import type { SimulatedCluster } from './simulated-cluster';
import { commandOf } from './simulated-job';

type TaskRequest = NonNullable<Request<'app.submit'>['master']>;
type Command = () => Promise<unknown>;

const submissions = submissionOf(taskOrGang);
const { epoch } = new Cluster();
/** With more live apps than this, users end more than they submit. */
const maxLiveApps = 12;

/** What users and admins ask for. They choose among what the log says is there, so most requests have an effect. */
export class RandomWorkload {
  readonly eventReaders: EventReaders;
  private readonly submitted: [Request<'app.submit'>, string][] = [];
  private readonly booked: string[] = [];
  private readonly commands: Command[];

  constructor(private readonly cluster: SimulatedCluster) {
    const { client, world } = cluster;
    const { random } = world;
    this.eventReaders = new EventReaders(cluster);
    const times = (weight: number, command: Command): Command[] => Array<Command>(weight).fill(command);
    this.commands = [
      times(44, () =>
        this.liveApps().length > maxLiveApps && random.chance(60) ? this.end() : this.submit(),
      ),
      times(4, () => this.submitAgain()),
      times(44, () => this.release()),
      times(8, () => this.allocate({ ...random.draw(taskOrGang), name: random.draw(taskNames) })),
      times(6, () => this.allocate({ name: 'a', count: random.between(0, 6) })),
      times(10, () => this.end()),
      times(4, () => client.call('app.update', { id: this.anApp(), queue: random.draw(queues) })),
      times(4, () => client.call('app.update', { id: this.anApp(), priority: random.between(0, 3) })),
      times(2, () => client.call('app.update', { id: this.anApp(), maxRuntime: random.between(2, 9) })),
      times(5, () => this.book()),
      times(2, () => client.call('reservation.update', { ...this.booking(), id: this.aBooking() })),
      times(1, () => client.call('reservation.delete', { id: this.aBooking() })),
      times(4, () => this.submit({ queue: 'etl', reservation: this.aBooking() })),
      times(2, () =>
        client.call('node.update', {
          id: random.draw(nodes),
          drain: true,
          timeout: random.pick([undefined, 1]),
        }),
      ),
      times(4, () => client.call('node.update', { id: random.draw(nodes), drain: false })),
      times(1, () =>
        client.call('node.update', maintenanceAt(random.draw(maintenance), world.database.wallMs())),
      ),
      times(2, () =>
        client.call('node.update', { id: random.draw(nodes), partition: random.pick(['fast', '', null]) }),
      ),
      times(1, () =>
        random.chance(50) ? client.call('node.remove', { id: random.draw(nodes) }) : this.resize(),
      ),
      times(1, () => (random.chance(50) ? this.configure() : this.resize())),
    ].flat();
  }

  /** Sends one command, and now and then a read beside it. Neither waits for the ones before. */
  sendOne(): void {
    const { world } = this.cluster;
    world.count('command');
    void world.random.pick(this.commands)!();
    if (world.random.chance(8)) void this.read();
    if (world.random.chance(30)) this.eventReaders.readOnce();
  }

  async configure(): Promise<void> {
    const { world, client } = this.cluster;
    const written = JSON.parse(world.random.draw(anyConfiguration, 1)) as object;
    const text = JSON.stringify({ ...written, appExpiry: world.random.pick([undefined, undefined, 3]) });
    const answer = await client.call('config.apply', { files: [{ name: 'allot.yaml', text }] });
    // The run would go on without the settings that it is meant to try.
    if (!answer.ok && answer.error.code === 'invalid') world.fail(answer.error.message);
  }

  /** Ends every app and reservation. */
  clear(): Promise<unknown> {
    const { client } = this.cluster;
    return Promise.all([
      ...this.liveApps().map((id) => client.call('app.kill', { id })),
      ...this.booked.map((id) => client.call('reservation.delete', { id })),
    ]);
  }

  private liveApps(): string[] {
    const live: string[] = [];
    for (const [id, { ended }] of this.cluster.world.checker.ledger.apps) if (!ended) live.push(id);
    return live;
  }

  /** Now and then one that has ended, or never began. */
  private anApp(): string {
    const { random } = this.cluster.world;
    return (
      (random.chance(95) && random.pick(this.liveApps())) || `job${random.between(0, this.submitted.length)}`
    );
  }

  private aBooking(): string {
    return this.cluster.world.random.pick(this.booked.slice(-3)) ?? 'none';
  }

  private withCommand(app: string, task: TaskRequest): TaskRequest {
    const { random } = this.cluster.world;
    return task.command
      ? { ...task, command: commandOf(app, random.between(1, 4000), random.pick([0, 0, 1])) }
      : task;
  }

  private submit(more: Request<'app.submit'> = {}): Promise<Answer> {
    const { random } = this.cluster.world;
    const [id, drawn] = [`job${this.submitted.length}`, random.draw(submissions)];
    const body = { ...drawn, ...more, id, tasks: drawn.tasks!.map((task) => this.withCommand(id, task)) };
    const user = random.draw(users);
    this.submitted.push([body, user]);
    return this.cluster.client.call('app.submit', body, user);
  }

  /** Perhaps long after the app has left memory. */
  private submitAgain(): Promise<Answer> {
    const earlier = this.cluster.world.random.pick(this.submitted);
    return earlier ? this.cluster.client.call('app.submit', ...earlier) : this.submit();
  }

  private allocate(task: TaskRequest): Promise<Answer> {
    const id = this.anApp();
    return this.cluster.client.call('app.allocate', { id, tasks: [this.withCommand(id, task)] });
  }

  private release(): Promise<Answer> {
    const { world, client } = this.cluster;
    const live = world.random.pick([...world.checker.ledger.live]);
    if (!live) return this.end();
    const release = [{ id: `c-${epoch}-${live[0]}`, exitCode: world.random.pick([0, 0, 0, 1]) }];
    return client.call('app.allocate', { id: live[1].app, release });
  }

  private end(): Promise<Answer> {
    return this.cluster.client.call(this.cluster.world.random.pick(['app.kill', 'app.finish']), {
      id: this.anApp(),
    });
  }

  private booking(): Omit<Request<'reservation.create'>, 'queue'> {
    const { random, database } = this.cluster.world;
    const { after, within, ...rest } = random.draw(booking);
    const timeIn = (seconds: number): string => new Date(database.wallMs() + seconds * 1000).toISOString();
    return { ...rest, arrival: timeIn(after), deadline: timeIn(after + within) };
  }

  private book(): Promise<Answer> {
    const id = `booking${this.booked.length}`;
    this.booked.push(id);
    return this.cluster.client.call('reservation.create', { ...this.booking(), id, queue: 'etl' });
  }

  private resize(): Promise<Answer> {
    const { world, machines } = this.cluster;
    const machine = machines.get(world.random.draw(nodes))!;
    const { resources, devicesOut, healthy } = world.random.draw(heartbeat);
    machine.description = { ...machine.description, resources, devicesOut, healthy };
    return this.cluster.client.call('node.update', { id: machine.id, drain: false });
  }

  private read(): Promise<Answer> {
    const { world, client } = this.cluster;
    const { random } = world;
    const after = Math.max(0, world.seq - random.between(0, 100));
    return random.pick([
      (): Promise<Answer> => client.call('app.watch', { after, wait: 1 }, random.draw(users)),
      (): Promise<Answer> => client.call('app.allocate', { id: this.anApp(), after, wait: 1 }),
      (): Promise<Answer> => client.call('app.get', { id: this.anApp() }),
      (): Promise<Answer> => client.call('app.why', { id: this.anApp() }),
      (): Promise<Answer> => client.call('container.list', { state: 'running' }),
    ])();
  }
}
