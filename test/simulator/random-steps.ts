import fc from 'fast-check';
import type { CallName, Request } from '#contracts';
import { Refusal } from '#contracts/wire';
import { originMs } from './ports/memory-database';
import { anyConfiguration, plainConfiguration, restartableConfiguration } from './random-configuration';
import {
  apps,
  booking,
  heartbeat,
  maintenance,
  maintenanceAt,
  nodes,
  queues,
  seldom,
  submissionOf,
  task,
  taskNames,
  taskOrGang,
  users,
} from './random-requests';
import type { VirtualCluster } from './virtual-cluster';

/** One thing that a user, a node or time does. It prints as its name and input, so a failure reads as a script. */
export interface Step {
  name: string;
  run(cluster: VirtualCluster): Promise<unknown>;
  toString(): string;
}

function step<Input>(
  weight: number,
  name: string,
  inputs: fc.Arbitrary<Input>,
  run: (cluster: VirtualCluster, input: Input) => Promise<unknown>,
): fc.WeightedArbitrary<Step> {
  const stepOf = (input: Input): Step => ({
    name,
    run: (cluster) => run(cluster, input),
    toString: () => `\n${name} ${JSON.stringify(input)}`,
  });
  return { weight, arbitrary: inputs.map(stepOf) };
}

function call<Call extends CallName>(
  weight: number,
  name: Call,
  bodies: fc.Arbitrary<Request<Call>>,
): fc.WeightedArbitrary<Step> {
  return step(weight, name, bodies, (cluster, body) => cluster.call(name, body));
}

/** Steps are drawn before the run, so they name a live container or app by its place among them. */
const place = fc.nat(20);
const exitCode = fc.constantFrom(0, 0, 1);

async function liveContainer(
  cluster: VirtualCluster,
  at: number,
): Promise<{ id: string; app: string; node: string } | undefined> {
  const live = (await cluster.call('container.list')).containers.filter(({ state }) => state !== 'ended');
  return live[at % live.length];
}

async function liveApp(cluster: VirtualCluster, at: number): Promise<string> {
  const live = (await cluster.call('app.list')).apps.filter(({ endedAt }) => endedAt === undefined);
  return live[at % live.length]?.id ?? 'none';
}

const heartbeats = step(4, 'heartbeat', fc.tuple(nodes, heartbeat), (cluster, [node, body]) =>
  cluster.heartbeat(node, body),
);

type Steps = fc.WeightedArbitrary<Step>[];

/** A new kind of step is one more entry. */
const stepsWith = (tasks: typeof task): Steps => [
  heartbeats,
  step(8, 'submit', fc.tuple(submissionOf(tasks), users), (cluster, [body, user]) =>
    cluster.call('app.submit', body, user),
  ),
  step(3, 'set task', fc.tuple(place, taskNames, tasks), async (cluster, [at, name, spec]) =>
    cluster.call('app.allocate', { id: await liveApp(cluster, at), tasks: [{ ...spec, name }] }),
  ),
  step(2, 'set count', fc.tuple(place, fc.nat(6)), async (cluster, [at, count]) =>
    cluster.call('app.allocate', { id: await liveApp(cluster, at), tasks: [{ name: 'a', count }] }),
  ),
  step(4, 'release', fc.tuple(place, exitCode), async (cluster, [at, exitCode]) => {
    const container = await liveContainer(cluster, at);
    if (container)
      await cluster.call('app.allocate', { id: container.app, release: [{ id: container.id, exitCode }] });
  }),
  step(4, 'exit', fc.tuple(place, exitCode), async (cluster, [at, exitCode]) => {
    const container = await liveContainer(cluster, at);
    if (container) await cluster.report(container.node, { finished: [{ id: container.id, exitCode }] });
  }),
  step(1, 'report nothing', nodes, (cluster, node) => cluster.report(node)),
  step(1, 'kill', place, async (cluster, at) => cluster.call('app.kill', { id: await liveApp(cluster, at) })),
  step(
    2,
    'update',
    fc.tuple(place, seldom(2, queues), seldom(2, fc.nat(3))),
    async (cluster, [at, queue, priority]) =>
      cluster.call('app.update', { id: await liveApp(cluster, at), queue, priority }),
  ),
  step(
    1,
    'retime',
    fc.tuple(place, seldom(3, queues), fc.constantFrom(2, 4, 6, 9), fc.boolean()),
    async (cluster, [at, queue, maxRuntime, asOwner]) => {
      const { app } = await cluster.call('app.get', { id: await liveApp(cluster, at) });
      return cluster.call('app.update', { id: app.id, queue, maxRuntime }, asOwner ? app.user : 'admin');
    },
  ),
  call(1, 'node.update', fc.record({ id: nodes, drain: fc.constant(true), timeout: seldom(2, fc.nat(3)) })),
  call(1, 'node.update', fc.record({ id: nodes, drain: fc.constant(false) })),
  step(2, 'maintain', maintenance, (cluster, drawn) =>
    cluster.call('node.update', maintenanceAt(drawn, originMs + cluster.clock.now())),
  ),
  call(1, 'app.finish', fc.record({ id: apps })),
  call(1, 'node.update', fc.record({ id: nodes, partition: fc.constantFrom('fast', '', null) })),
  step(1, 'remove', nodes, (cluster, id) => {
    cluster.silence(id);
    return cluster.call('node.remove', { id });
  }),
  step(1, 'lose', nodes, (cluster, node) => {
    cluster.silence(node);
    return cluster.advance(2500);
  }),
  step(5, 'advance', fc.constantFrom(250, 1000, 2500), (cluster, ms) => cluster.advance(ms)),
];

function windowOf(
  { clock }: VirtualCluster,
  after: number,
  within: number,
): { arrival: string; deadline: string } {
  const timeIn = (seconds: number): string => new Date(originMs + clock.now() + seconds * 1000).toISOString();
  return { arrival: timeIn(after), deadline: timeIn(after + within) };
}

function liveReservation(cluster: VirtualCluster, at: number): string {
  const ended = new Set(cluster.events('reservation.ended').map(({ reservation }) => reservation));
  const live = cluster.events('reservation.created').filter(({ reservation }) => !ended.has(reservation));
  return live[at % live.length]?.reservation ?? 'none';
}

const bookingSteps: Steps = [
  step(3, 'book', booking, (cluster, { after, within, ...rest }) =>
    cluster.call('reservation.create', { ...rest, ...windowOf(cluster, after, within), queue: 'etl' }),
  ),
  step(1, 'rebook', fc.tuple(place, booking), (cluster, [at, { after, within, ...rest }]) =>
    cluster.call('reservation.update', {
      ...rest,
      ...windowOf(cluster, after, within),
      id: liveReservation(cluster, at),
    }),
  ),
  step(1, 'unbook', place, (cluster, at) =>
    cluster.call('reservation.delete', { id: liveReservation(cluster, at) }),
  ),
  step(2, 'submit booked', fc.tuple(place, submissionOf(taskOrGang)), (cluster, [at, body]) =>
    cluster.call('app.submit', { ...body, queue: 'etl', reservation: liveReservation(cluster, at) }),
  ),
];

const dependencySteps: Steps = [
  step(
    3,
    'submit after',
    fc.tuple(fc.array(place, { minLength: 1, maxLength: 2 }), submissionOf(taskOrGang), users),
    (cluster, [places, body, user]) => {
      const ids = cluster.events('app.submitted').map(({ app }) => app);
      return cluster.call(
        'app.submit',
        { ...body, after: places.map((at) => ids[at % ids.length] ?? 'none') },
        user,
      );
    },
  ),
  step(
    2,
    'submit in order',
    fc.tuple(submissionOf(taskOrGang), fc.nat(1), taskOrGang),
    (cluster, [body, count, last]) =>
      cluster.call('app.submit', {
        ...body,
        tasks: [
          { ...last, name: 'b', after: ['a'] },
          { ...body.tasks![0], count },
        ],
      }),
  ),
  step(
    1,
    'set after',
    fc.tuple(place, taskNames, fc.array(taskNames, { maxLength: 1 })),
    async (cluster, [at, name, after]) =>
      cluster.call('app.allocate', { id: await liveApp(cluster, at), tasks: [{ name, after }] }),
  ),
];

/** Every node tells of its containers' GPUs once a second, with more seconds than can be true. */
const gpuSteps: Steps = [
  step(1, 'submit on GPUs', fc.tuple(queues, fc.boolean(), fc.nat(1)), (cluster, [queue, gang, retries]) =>
    cluster.call('app.submit', {
      queue,
      tasks: [{ command: ['work'], resources: { gpu: 0.5 }, count: 2, gang, retries }],
    }),
  ),
  step(2, 'report GPUs', fc.tuple(fc.nat(3), seldom(2, place)), async (cluster, [seconds, busyAt]) => {
    for (let second = 0; second <= seconds; second++) {
      if (second > 0) await cluster.advance(1000);
      const live = (await cluster.call('container.list')).containers.filter(({ state }) => state !== 'ended');
      const busy = busyAt === undefined ? undefined : live[busyAt % live.length];
      for (const node of new Set(live.map((one) => one.node))) {
        const own = live.filter((one) => one.node === node);
        const gpuUse = own.map(({ id }) => ({
          id,
          meter: 1,
          measured: 99,
          used: 100,
          idle: id === busy?.id ? 0 : 99,
        }));
        await cluster.report(node, { running: own.map(({ id }) => id), gpuUse });
      }
    }
  }),
];

/** A configuration and some nodes, then anything. */
function stepsUnder(texts: fc.Arbitrary<string>, otherSteps: Steps): fc.Arbitrary<Step[]> {
  // Were one refused as invalid, the run would go on without the settings that it is meant to try.
  const configurations = step(1, 'configure', texts, (cluster, text) =>
    cluster.configure(text).catch((error: Refusal) => {
      throw error.code === 'invalid' ? new Error(error.message) : error;
    }),
  );
  return fc
    .tuple(
      configurations.arbitrary,
      fc.array(heartbeats.arbitrary, { maxLength: 8, size: 'max' }),
      fc.array(fc.oneof(configurations, ...otherSteps), { maxLength: 80, size: 'max' }),
    )
    .map(([first, start, rest]) => [first, ...start, ...rest]);
}

const allSteps = [...stepsWith(taskOrGang), ...bookingSteps, ...dependencySteps];

export const randomSteps = stepsUnder(anyConfiguration, [...allSteps, ...gpuSteps]);
/** Only under the settings with which a restart forgets nothing. */
export const restartableSteps = stepsUnder(restartableConfiguration, allSteps);
/** Only under the settings that the plain walk knows. */
export const plainSteps = stepsUnder(plainConfiguration, stepsWith(task));

/** A refusal is a fair answer to a random request, so long as it writes nothing. */
export async function perform(cluster: VirtualCluster, steps: Step[]): Promise<void> {
  for (const step of steps) {
    const before = cluster.database.commits.length;
    try {
      await step.run(cluster);
    } catch (error) {
      if (!(error instanceof Refusal) || error.code === 'unavailable') throw error;
      if (cluster.database.commits.length > before)
        throw new Error('A refusal wrote to the log.', { cause: error });
    }
  }
}
