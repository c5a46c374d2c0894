import { Scenario, task } from './scenario';

const yaml = `
admins: [olga]
auditors: [eve]
groups: {leads: [lea]}
retention: {age: 1m}
queues:
  lab:
    administer: ['@leads']
    queues:
      vision: {reservable: true, submit: [ann]}
      speech: {reservable: true, reservations: {submit: [bob], administer: [rita]}}
  etl: {}
`;
const people = ['ann', 'bob', 'lea', 'rita', 'eve', 'olga'];
const booking = (id: string, queue: string) => ({
  id,
  queue,
  arrival: new Date(s.cluster.clock.now() + 3_600_000).toISOString(),
  deadline: new Date(s.cluster.clock.now() + 7_200_000).toISOString(),
  stages: [{ resources: { memory: 1 }, duration: 60 }],
});
const passes = (request: Promise<unknown>) =>
  request.then(
    () => true,
    (error) => (error.code === 'forbidden' ? false : Promise.reject(error as Error)),
  );
let s: Scenario;

beforeEach(async () => {
  s = await Scenario.start(yaml, 1000);
});

test.each(people)('what %s is said to be allowed is what the calls allow', async (user) => {
  const { cluster } = s;
  await s.submit('a', { queue: 'vision', tasks: [task(1)] }, 'ann');
  await s.submit('b', { queue: 'etl', tasks: [task(1)] }, 'bob');
  await cluster.call('reservation.create', booking('r', 'speech'), 'bob');
  const access = await cluster.call('access.get', {}, user);
  const may = await cluster.call('access.check', { apps: ['a', 'b'], reservations: ['r'] }, user);

  expect(access.admin).toBe(await passes(cluster.call('credential.list', {}, user)));
  expect(access.auditor).toBe(await passes(cluster.call('cluster.get', { digest: true }, user)));
  for (const queue of ['root.lab.vision', 'root.lab.speech']) {
    expect(access.submit.includes(queue)).toBe(await passes(s.submit(queue, { queue, open: true }, user)));
    const booked = cluster.call('reservation.create', booking(queue, queue), user);
    expect(access.book.includes(queue)).toBe(await passes(booked));
  }
  expect(access.book).not.toContain('root.etl');
  for (const id of ['a', 'b']) {
    expect(may.change.includes(id)).toBe(await passes(cluster.call('app.kill', { id }, user)));
    expect(may.rerun.includes(id)).toBe(await passes(cluster.call('app.spec', { id }, user)));
  }
  expect(may.delete.includes('r')).toBe(await passes(cluster.call('reservation.delete', { id: 'r' }, user)));
});

test("a group that administers a parent changes its leaves' apps, also archived ones, and reruns none", async () => {
  await s.submit('a', { queue: 'vision', tasks: [task(1)] }, 'ann');
  await s.submit('b', { queue: 'etl', tasks: [task(1)] }, 'ann');
  await s.cluster.call('app.kill', { id: 'a' });
  await s.cluster.advance(600_000);
  expect(Object.keys(await s.running())).not.toContain('a');
  const check = (user: string) =>
    s.cluster.call('access.check', { apps: ['a', 'b', 'none'], reservations: ['none'] }, user);
  expect(await check('lea')).toMatchObject({ change: ['a'], rerun: [], delete: [] });
  expect(await check('ann')).toMatchObject({ change: ['a', 'b'], rerun: ['a', 'b'] });
});
