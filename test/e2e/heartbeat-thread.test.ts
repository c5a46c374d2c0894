// The node registry once so many heartbeats repeat that it hears them in a thread.
import { once } from 'node:events';
import { type AddressInfo, type Socket, connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { subjects } from '#contracts/wire';
import { AllotProcess, until } from '../support/allot-process';
import { ServiceRig } from '../support/service-rig';

const body = { resources: { memory: 8192, vcores: 8 }, expiry: '3s' };
const beating = new Set(['steady']);
/** The leader's connections to NATS, in the order of their making. */
const sockets: Socket[] = [];
let rig: ServiceRig;
let leader: AllotProcess;
let timer: NodeJS.Timeout;

const proxy = createServer((socket) => {
  const { hostname, port } = new URL(rig.variables.ALLOT_NATS_URL);
  const server = connect(Number(port), hostname);
  sockets.push(socket.pipe(server).pipe(socket));
  for (const end of [socket, server])
    end.on('error', () => {}).on('close', () => [socket, server].forEach((one) => one.destroy()));
});

const publish = (node: string, text = JSON.stringify(body)) =>
  rig.nats.publish(subjects.heartbeat(node), text);
const stateOf = async (node: string) =>
  (await rig.callUntilAnswered('node.list')).nodes.find(({ id }: any) => id === node)?.state;
const losses = async (node: string) =>
  (await rig.sql("SELECT FROM allot.events WHERE type = 'node.lost' AND data->>'node' = $1", [node])).length;
const untilInThread = (copy: AllotProcess) =>
  copy.until(() => copy.logged('Hearing heartbeats in a thread').length > 0);

beforeAll(async () => {
  rig = await ServiceRig.start();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(rig.variables.ALLOT_NATS_URL);
  url.port = String((proxy.address() as AddressInfo).port);
  leader = new AllotProcess(['serve', 'node-registry', 'queue-config', 'scheduler'], {
    ...rig.variables,
    ALLOT_NATS_URL: url.href,
  });
  rig.processes.push(leader);
  timer = setInterval(() => {
    for (const node of beating) for (let times = 0; times < 20; times++) publish(node);
  }, 50);
  await untilInThread(leader);
});
afterAll(async () => {
  clearInterval(timer);
  await rig.stop();
  proxy.close();
});

test('a node that stops is lost, and the same bytes bring it back', async () => {
  beating.add('flaky');
  await until(async () => (await stateOf('flaky')) === 'running');
  beating.delete('flaky');
  await until(async () => (await stateOf('flaky')) === 'lost');
  publish('flaky');
  await until(async () => (await stateOf('flaky')) === 'running');
  expect(await losses('steady')).toBe(0);
});

test('a repeated request is answered from the present log', async () => {
  await rig.heartbeat('asks');
  const { seq } = await rig.call('app.submit', { tasks: [{ resources: { memory: 1 } }] });
  expect((await rig.heartbeat('asks')).seq).toBeGreaterThanOrEqual(seq);
  await rig.call('app.kill', { id: (await rig.call('app.list')).apps[0].id });
  await rig.call('node.remove', { id: 'asks' });
  await until(async () => (await stateOf('asks')) === undefined);
  await rig.heartbeat('asks');
  expect(await stateOf('asks')).toBe('running');
});

test('a repeat from before a removal does not register the node again, nor does one end a drain', async () => {
  await rig.heartbeat('gone', body);
  await rig.call('node.update', { id: 'steady', drain: true });
  publish('gone');
  await rig.call('node.remove', { id: 'gone' });
  await sleep(1000);
  expect([await stateOf('gone'), await stateOf('steady')]).toEqual([undefined, 'drained']);
});

test('bad heartbeats are refused each time, and keep no node alive', async () => {
  await rig.heartbeat('typo', body);
  await until(async () => {
    publish('typo', '{');
    expect(await rig.request(subjects.heartbeat('typo'), '{')).toMatchObject({ error: { code: 'invalid' } });
    return (await stateOf('typo')) === 'lost';
  });
});

test('no node is lost for a pause of the registry, the loss of its thread or a failover', async () => {
  leader.signal('SIGSTOP');
  await sleep(3500);
  leader.signal('SIGCONT');
  await rig.heartbeat('after-pause');

  sockets[1]!.destroy();
  await leader.until(() => leader.logged('Hearing heartbeats without their thread').length > 0);
  await until(() => rig.heartbeat('without-thread').catch(() => false));

  const standby = await rig.standBy('all');
  expect(await leader.end()).toBe(0);
  await untilInThread(standby);
  await rig.heartbeat('witness', body);
  await until(async () => (await stateOf('witness')) === 'lost');
  expect(await losses('steady')).toBe(0);
  expect(await standby.end()).toBe(0);
});
