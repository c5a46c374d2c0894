import { subjectPrefixes } from '#contracts/wire';
import { VirtualCluster, processPerService } from '../simulator/virtual-cluster';
import { book, stageOf, within } from './booking';
import { Scenario, task } from './scenario';

/** Also notes, for each message, whether the log had its event when it was sent. */
function listen(cluster: VirtualCluster) {
  const heard: { subject: string; body: any; logged: boolean }[] = [];
  const publish = cluster.bus.publish.bind(cluster.bus);
  cluster.bus.publish = (subject, text) => {
    if (subject.startsWith(subjectPrefixes.event) || subject.startsWith(subjectPrefixes.cluster)) {
      const body = JSON.parse(text);
      const logged = cluster.events(body.type).some(({ seq }: { seq: number }) => seq === body.seq);
      heard.push({ subject: subject.slice('allot.v1.'.length), body, logged });
    }
    publish(subject, text);
  };
  return heard;
}

const subjectsOf = (heard: { subject: string }[]) => heard.map(({ subject }) => subject);

test('an event goes to its owner, whoever brought it about, and grants go nowhere', async () => {
  const cluster = await VirtualCluster.start(processPerService);
  const heard = listen(cluster);
  await cluster.configure('{queues: {default: {}}, retention: {age: 1s}}');
  await cluster.heartbeat('n1', { resources: { memory: 4096, vcores: 4 }, agent: true });
  await cluster.call('app.submit', { id: 'job', tasks: [{ command: ['work'] }] }, 'a.b');
  await cluster.call('app.kill', { id: 'job' });
  await cluster.call('app.erase', { id: 'job' });
  expect(cluster.events('container.granted')).toHaveLength(1);
  expect(subjectsOf(heard)).toEqual([
    'cluster.config.applied',
    'cluster.node.registered',
    'event.app.submitted.a.b',
    'event.app.ended.a.b',
    'event.app.erased.a.b',
  ]);
  expect(heard.every(({ logged }) => logged)).toBe(true);
  const { seq, atMs } = cluster.events('app.ended')[0]!;
  const stamp = { seq, at: new Date(atMs).toISOString(), writer: 'scheduler' };
  const ended = { type: 'app.ended', app: 'job', state: 'killed', by: 'admin' };
  expect(heard[3]!.body).toEqual({ ...stamp, ...ended, user: 'a.b' });
  await cluster.restart();
  expect(heard).toHaveLength(5);
});

test("a warning goes to the victim's owner, and the preemption to nobody", async () => {
  const scenario = await Scenario.start('{queues: {a: {}, b: {}}}', 2);
  await scenario.cluster.call('app.submit', { queue: 'a', tasks: [task(2)] }, 'hog');
  const heard = listen(scenario.cluster);
  await scenario.cluster.call('app.submit', { queue: 'b', tasks: [task(1)] }, 'owed');
  await scenario.cluster.advance(250);
  expect(subjectsOf(heard)).toEqual(['event.app.submitted.owed', 'event.container.warned.hog']);
});

test("a reservation's events go to its owner, to its end", async () => {
  const scenario = await Scenario.start('{queues: {booked: {reservable: true}}}', 2);
  const heard = listen(scenario.cluster);
  await book(scenario, within(10, 20, stageOf(1, 10)), 'bea');
  await scenario.cluster.advance(21_000);
  expect(subjectsOf(heard)).toEqual(
    ['created', 'started', 'ended'].map((verb) => `event.reservation.${verb}.bea`),
  );
});

test.each(['before-commit', 'after-commit'] as const)(
  'a commit whose connection breaks %s is published once',
  async (step) => {
    const cluster = await VirtualCluster.start();
    const heard = listen(cluster);
    cluster.serving('scheduler').log.failNext(step);
    await cluster.call('app.submit', { open: true }, 'ann');
    await cluster.advance(1000);
    expect(heard).toMatchObject([{ subject: 'event.app.submitted.ann', logged: true }]);
  },
);

test.each([
  ['before-commit', []],
  ['after-commit', ['event.app.submitted.ann']],
] as const)('a commit that an outage cuts off %s is published later only if it landed', async (step, due) => {
  const cluster = await VirtualCluster.start();
  const heard = listen(cluster);
  const { log } = cluster.serving('scheduler');
  log.goDownAt(step);
  await expect(cluster.call('app.submit', { open: true }, 'ann')).rejects.toThrow('cannot be reached');
  await cluster.advance(1000);
  expect(heard).toEqual([]);
  log.down = false;
  await cluster.advance(1000);
  expect(subjectsOf(heard)).toEqual(due);
});
