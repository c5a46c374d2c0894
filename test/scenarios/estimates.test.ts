import { ArchivedRuns } from '#audit/forecast/archived-runs';
import { forecast } from '#audit/forecast/forecast';
import { pastRunsIn } from '#audit/forecast/like-jobs';
import { limits } from '#contracts/wire';
import { digestOf } from '#core/cluster/snapshot';
import { PreemptionRound } from '#core/preemption/round';
import { asksAheadOfAll } from '#core/views/ahead';
import { Store } from '#runtime/replica/ports';
import { Forecaster } from '../../services/scheduler/forecasts/forecasts';
import { VirtualCluster } from '../simulator/virtual-cluster';

const minute = 60_000;

/** One node with room for one container. */
async function start(configuration = 'queues: { default: {} }') {
  const cluster = await VirtualCluster.start();
  await cluster.configure(configuration);
  await cluster.heartbeat('n1', { resources: { memory: 100, vcores: 4 }, expiry: '1h' });
  const process = cluster.serving('scheduler');
  const { replica } = process;
  const state = () => replica.uncommittedState;
  const make = jest.fn<ReturnType<Forecaster['make']>, Parameters<Forecaster['make']>>((nowMs, newcomer) =>
    Promise.resolve(
      forecast(state(), { nowMs, newcomer, pastRuns: pastRunsIn(state()), elapsedMs: () => 0 }),
    ),
  );
  process.get(Forecaster as never as new () => Forecaster).make = make;
  const task = (more = {}) => ({ resources: { memory: 100 }, ...more });
  const submit = (id: string, more = {}, app = {}) =>
    cluster.call('app.submit', { id, name: 'train', tasks: [task(more)], ...app }, 'ann');
  const why = (id: string) => cluster.call('app.why', { id });
  const secondsTo = ({ estimate }: { estimate?: { startsAt: string } }) =>
    Math.round((Date.parse(estimate!.startsAt) - replica.nowMs) / 1000);
  const runFor = async (...seconds: number[]) => {
    for (const [place, length] of seconds.entries()) {
      await submit(`past-${place}`);
      await cluster.advance(length * 1000);
      await cluster.call('app.finish', { id: `past-${place}` });
    }
  };
  return { cluster, process, state, make, task, submit, why, secondsTo, runFor };
}

test('stated run times give the start, and one forecast serves all until an event outdates it', async () => {
  const { cluster, state, make, submit, why, secondsTo } = await start();
  for (const [id, maxRuntime] of Object.entries({ a: '1h', b: '2h', c: '1h' }))
    await submit(id, { maxRuntime });
  await why('a');
  await cluster.call('app.why', { id: 'c', outlook: false });
  expect(make).not.toHaveBeenCalled();
  const [b, c] = [await why('b'), await why('c')];
  expect([b.ahead, secondsTo(b), c.ahead, secondsTo(c), c.estimate!.basis]).toEqual([
    0,
    3600,
    1,
    10_800,
    'stated',
  ]);
  expect(make).toHaveBeenCalledTimes(1);

  await cluster.call('app.update', { id: 'c', priority: 5 });
  expect([secondsTo(await why('c')), (await why('b')).ahead]).toEqual([3600, 1]);
  expect(Object.fromEntries(asksAheadOfAll(state(), state().atMs))).toEqual({ c: 0, b: 1 });
  await cluster.call('app.kill', { id: 'c' });
  expect(secondsTo(await why('b'))).toBe(3600);
});

test('history counts the like runs that got as old as the container is', async () => {
  const { cluster, submit, why, secondsTo, runFor } = await start();
  await runFor(2, 2, 2, 2, 2, 20, 21, 22);
  await submit('running');
  await submit('next');
  await cluster.advance(5000);
  const reply = await why('next');
  expect([secondsTo(reply), reply.estimate!.basis]).toEqual([16, 'history']);
});

test.each([
  ['unknown-length', []],
  ['little-history', [5, 5]],
  ['uncertain', [1, 5, 90]],
])('there is no estimate with %s', async (code, lengths) => {
  const { submit, why, runFor } = await start();
  await runFor(...lengths);
  await submit('running');
  await submit('next');
  const { ahead, estimate, noEstimate } = await why('next');
  expect([ahead, estimate, noEstimate?.code]).toEqual([0, undefined, code]);
});

test('work of unknown length matters only if its end would let the app start', async () => {
  const { cluster, submit, why, secondsTo } = await start();
  await submit('stated', { maxRuntime: '1h' });
  await cluster.heartbeat('small', { resources: { memory: 10, vcores: 4 } });
  await submit('service', { resources: { memory: 10 } });
  await submit('next');
  expect(secondsTo(await why('next'))).toBe(3600);
  await submit('huge', { resources: { memory: 500 } });
  expect((await why('huge')).noEstimate?.code).toBe('no-start');
});

test('a trial stops at its budget', async () => {
  const { state, submit } = await start();
  await submit('sweep', { count: 1_000_000, maxRuntime: '1s' });
  await submit('next');
  let ms = 0;
  const made = forecast(state(), { nowMs: 0, pastRuns: [], elapsedMs: () => ms++ });
  expect([made.get('next'), made.get('sweep')?.estimate?.basis]).toEqual([
    { ahead: 1, lacking: 'budget' },
    'stated',
  ]);
});

test('a forecast that hangs holds up no answer, and no second one starts beside it', async () => {
  const { cluster, make, submit } = await start();
  make.mockReturnValue(new Promise(() => {}));
  for (const id of ['a', 'b']) await submit(id, { maxRuntime: '1h' });
  const replies = Promise.all(Array.from({ length: 20 }, () => cluster.send('app.why', { id: 'b' })));
  await cluster.advance(1100);
  for (const reply of await replies)
    expect(reply).toMatchObject({ ahead: 0, noEstimate: { code: 'pending' } });
  expect(make).toHaveBeenCalledTimes(1);
});

test('the reasons come though the forecast fails', async () => {
  const { cluster, make, submit, why } = await start();
  const faults = cluster.collectFaults();
  make.mockRejectedValue(new Error('No thread'));
  for (const id of ['a', 'b']) await submit(id, { maxRuntime: '1h' });
  expect(await why('b')).toMatchObject({
    reasons: [{ code: 'no-room' }],
    noEstimate: { code: 'unavailable' },
  });
  expect(faults).toHaveLength(1);
});

test('history reaches into the archive', async () => {
  const { cluster, process, state, submit, runFor } = await start('retention: { apps: 0, containers: 0 }');
  await runFor(3, 4);
  await submit('live');
  await cluster.advance(1000);
  const runs = await new ArchivedRuns(process.log, process.get(Store as never)).for(state());
  expect(runs.map(({ name, ms }) => [name, Math.round(ms / 1000)])).toEqual([
    ['train', 3],
    ['train', 4],
  ]);
});

test('a dry run answers as the submission would, changes nothing, and is limited for each user', async () => {
  const { cluster, state, task, submit, why, secondsTo } = await start();
  const preview = (body: object, user = 'ann') =>
    cluster.call('app.preview', { tasks: [task()], ...body }, user);
  expect((await preview({})).estimate?.basis).toBe('room');
  for (const id of ['a', 'b']) await submit(id, { maxRuntime: '1h' });
  const before = digestOf(state());
  const [plain, urgent] = [await preview({}), await preview({ priority: 3 })];
  await preview({ tasks: [{ resources: { licence: 1 } }] });
  await expect(preview({ queue: 'nowhere' })).rejects.toThrow('nowhere');
  await expect(preview({ id: 'a' })).rejects.toMatchObject({ code: 'conflict' });
  expect(digestOf(state())).toBe(before);
  expect(urgent).toMatchObject({ queue: 'root.default', priority: 3, ahead: 0 });
  await submit('c');
  expect(await why('c')).toMatchObject({ ahead: plain.ahead, estimate: plain.estimate });
  expect(secondsTo(plain)).toBe(7200);

  for (let n = 0; n < limits.previewsPerMinute; n++) await preview({}, 'bob');
  await expect(preview({}, 'bob')).rejects.toThrow('dry runs a minute');
  await preview({});
  await cluster.advance(minute);
  await preview({}, 'bob');
});

test('a reservation that is not due costs a forecast no rounds of preemption', async () => {
  const { cluster, state, submit, why, secondsTo } = await start(
    'root: { userLimit: none }\nqueues: { default: { reservable: true } }',
  );
  const [arrival, deadline] = [20, 22].map((hours) =>
    new Date(state().atMs + hours * 60 * minute).toISOString(),
  );
  const stages = [{ resources: { memory: 100 }, duration: '1h' }];
  await cluster.call('reservation.create', { id: 'r', queue: 'default', arrival, deadline, stages });
  for (const id of ['a', 'b']) await submit(id, { maxRuntime: '5h' });
  const rounds = jest.spyOn(PreemptionRound.prototype, 'proposals');
  const [seconds, count] = [secondsTo(await why('b')), rounds.mock.calls.length];
  rounds.mockRestore();
  expect(seconds).toBe(18_000);
  expect(count).toBeLessThan(50);
});
