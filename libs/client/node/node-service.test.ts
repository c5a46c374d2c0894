import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, type NodeOptions, type StartOrder, connect } from '#client';
import { subjects } from '#contracts/wire';
import { until } from '../../../test/support/allot-process';
import { ServiceRig } from '../../../test/support/service-rig';

let rig: ServiceRig;
let client: Client;
const resources = { memory: 1024, vcores: 1 };

function gate<Value = void>() {
  let open!: (value: Value) => void;
  const opened = new Promise<Value>((resolve) => (open = resolve));
  return { open, opened };
}

/** A node whose work lasts until the test ends it or the node stops it. It takes only the apps of its name. */
async function serve(name: string, options: Partial<NodeOptions> = {}) {
  const [started, stopped, errors] = [[] as string[], [] as string[], [] as Error[]];
  const exits = new Map<string, (exit: any) => void>();
  const node = await client.node(name, {
    resources: { memory: 65536, vcores: 64 },
    attributes: { name },
    everyMs: 200,
    start: ({ id }) => new Promise((exit) => void (started.push(id), exits.set(id, exit))),
    stop: ({ id }) => void (stopped.push(id), exits.get(id)!(143)),
    onError: (error) => errors.push(error),
    ...options,
  });
  return { node, started, stopped, errors, exit: (id: string, exit?: unknown) => exits.get(id)!(exit) };
}

const submit = (name: string, task = {}, app = {}) =>
  client.call('app.submit', {
    id: name,
    tasks: [{ command: ['work'], resources, attributes: { name }, ...task }],
    ...app,
  });
const containers = async (app: string) => (await client.call('container.list', { app })).containers;
const stateOf = async (id: string) => (await client.call('app.get', { id })).app.state;
const nodeState = async (name: string) =>
  (await client.call('node.list')).nodes.find(({ id }) => id === name)!.state;
const endOf = (app: string) =>
  until(async () => (await containers(app)).find(({ state }) => state === 'ended'));

beforeAll(async () => {
  rig = await ServiceRig.start('all');
});
beforeEach(async () => {
  client = await connect({ natsUrl: rig.variables.ALLOT_NATS_URL });
});
afterEach(() => client.close());
afterAll(() => rig.stop());

test('a node that is described wrongly is refused at once', async () => {
  await expect(serve('bad', { resources: { memory: -1 } })).rejects.toMatchObject({ code: 'invalid' });
  await expect(serve('bad', { stop: undefined })).rejects.toThrow(/"start" and "stop"/);
  await expect(serve('bad', { everyMs: 0 })).rejects.toThrow(/everyMs/);
});

test('each container starts once, and its end is what start gave', async () => {
  const started: string[] = [];
  const start = async ({ id, index }: StartOrder) => {
    started.push(id);
    await sleep(index);
    if (index === 1) throw new Error('No such image.');
    return [undefined, 0, 3, 1.5, { error: 'x'.repeat(2 ** 21) }][index];
  };
  await serve('ends', { start });
  for (let count = 0; count < 5; count++) rig.nats.publish(subjects.wake('ends'));
  await submit('ends', { count: 30, maxFailures: 30 });
  const ended = await until(async () => {
    const all = await containers('ends');
    return all.filter(({ state }) => state === 'ended').length === 30 && all;
  });
  expect(started.toSorted()).toEqual(ended.map(({ id }) => id).sort());
  expect(
    ended
      .sort((a, b) => a.index - b.index)
      .slice(0, 5)
      .map(({ exitCode, error }) => exitCode ?? error),
  ).toEqual([undefined, 'No such image.', 3, expect.stringMatching(/exit code 1.5/), 'x'.repeat(4096)]);
  expect(await client.call('container.logs', { id: started[0]! })).toMatchObject({ output: [], done: true });
});

test('a stop is tried until it works, and confirmed only when it has finished', async () => {
  const cleanup = gate();
  let tries = 0;
  const stop = async ({ id }: StartOrder) => {
    if (++tries === 1) throw new Error('Busy.');
    exit(id, 143);
    await cleanup.opened;
  };
  const { started, errors, exit } = await serve('stops', { stop });
  await submit('stops');
  await until(() => started[0]);
  await client.call('app.kill', { id: 'stops' });
  await until(() => tries === 2);
  const reports = await rig.listen(subjects.report('stops'));
  await until(() => {
    rig.nats.publish(subjects.wake('stops'));
    return reports.filter(({ body }) => body.confirmsStops).length > 2;
  });
  expect(await containers('stops')).toMatchObject([{ state: 'stopping' }]);
  cleanup.open();
  expect(await endOf('stops')).toMatchObject({ reason: 'killed', exitCode: 143 });
  expect([tries, errors.map(({ message }) => message)]).toEqual([
    2,
    [expect.stringMatching(/stop failed.*Busy/)],
  ]);
});

test('work is found though every wake is lost', async () => {
  const nats = (client as any).nats;
  const subscribe = nats.subscribe.bind(nats);
  nats.subscribe = (subject: string, options: object) =>
    subscribe(subject.replace('.wake.', '.lost.'), options);
  const reports = await rig.listen(subjects.report('deaf'));
  const { started } = await serve('deaf');
  await until(() => reports.some(({ body }) => body.confirmsStops));
  await submit('deaf');
  expect(await until(() => started[0])).toBe((await containers('deaf'))[0]!.id);
});

test('a node that was lost stops its strays before it starts anything', async () => {
  let hang = Promise.resolve();
  const [back, cleanup] = [gate(), gate()];
  const describe = async () => (await hang, {});
  const stop = ({ id }: StartOrder) => cleanup.opened.then(() => exit(id));
  const { started, exit } = await serve('lost', { expiry: 3, describe, stop });
  await submit('lost');
  await until(() => started[0]);
  hang = back.opened;
  expect(await endOf('lost')).toMatchObject({ reason: 'node-lost' });
  back.open();
  const beats = await rig.listen(subjects.heartbeat('lost'));
  await until(() => beats.filter(({ body }) => body.accepting === false).length > 1);
  expect(started).toHaveLength(1);
  cleanup.open();
  exit(await until(() => started[1]));
  await until(async () => (await stateOf('lost')) === 'succeeded');
});

test('a later run ends the containers of the earlier, which gives way', async () => {
  const first = await serve('twice');
  await submit('twice');
  const id = await until(() => first.started[0]);
  const second = await serve('twice');
  await first.node.closed;
  expect(first).toMatchObject({ started: [id], stopped: [id], errors: [{ code: 'conflict' }] });
  await until(async () => {
    for (const again of second.started) second.exit(again);
    return (await stateOf('twice')) === 'succeeded';
  });
  expect(second.started).not.toContain(id);
});

test('closing the client stops the work and hands it back', async () => {
  const { started, stopped } = await serve('closes');
  await submit('closes');
  await until(() => started[0]);
  await client.close();
  client = await connect({ natsUrl: rig.variables.ALLOT_NATS_URL });
  expect(stopped).toEqual(started);
  expect(await containers('closes')).toMatchObject([{ state: 'ended', reason: 'node-lost', exitCode: 143 }]);
  expect(await nodeState('closes')).toBe('unhealthy');
  await client.call('app.kill', { id: 'closes' });
});

test('an end during an outage is reported after it, and the rest runs on', async () => {
  const { started, stopped, errors, exit } = await serve('outage');
  await submit('outage', { count: 2 });
  await until(() => started[1]);
  await rig.processes[0]!.end('SIGKILL');
  exit(started[0]!, 0);
  await until(() => errors.length === 2);
  await rig.serve('all');
  expect(await endOf('outage')).toMatchObject({ id: started[0], reason: 'exited', exitCode: 0 });
  exit(started[1]!);
  await until(async () => (await stateOf('outage')) === 'succeeded');
  expect([started.length, stopped]).toEqual([2, []]);
});

test('a warning comes once, and an exit that answers it is a preemption', async () => {
  await rig.configure('{preemption: {grace: 1h}, queues: {default: {}, guest: {capacity: 0%}}}');
  const deadlines: Date[] = [];
  const { started, exit } = await serve('warned', {
    resources,
    warn: (_, deadline) => deadlines.push(deadline),
  });
  await submit('warned', {}, { queue: 'guest' });
  await until(() => started[0]);
  await submit('warned', {}, { id: 'owner', queue: 'default' });
  await until(() => deadlines[0]);
  const reports = await rig.listen(subjects.report('warned'));
  await until(() => {
    rig.nats.publish(subjects.wake('warned'));
    return reports.filter(({ body }) => body.confirmsStops).length > 2;
  });
  exit(started[0]!, 0);
  expect(await endOf('warned')).toMatchObject({ reason: 'preempted' });
  expect(deadlines.map((deadline) => Math.round((+deadline - Date.now()) / 3_600_000))).toEqual([1]);
});
