import type { Batch } from '#runtime/replica/ports';
import { VirtualCluster, processPerService } from '../simulator/virtual-cluster';

/** No time passes, so a batch is full at this many commands. */
const batchSize = 1000;

async function start(config = '{}', layout?: typeof processPerService) {
  const cluster = await VirtualCluster.start(layout);
  await cluster.configure(config);
  const scheduler = cluster.serving('scheduler');
  const outcomes = new Map<string, string>();
  const submit = (id: string, user = 'admin') =>
    void cluster.send('app.submit', { id, open: true }, user).then(
      ({ app }) => outcomes.set(id, app.state),
      (error: { code: string }) => outcomes.set(id, error.code),
    );
  /** What is sent next goes into the batch after this app's. */
  const fillBatch = (id: string) => {
    for (let count = 0; count < batchSize; count++) submit(id);
  };
  /** Holds the next overlapped commit back until what this gives is called. */
  const stall = () => {
    const { log } = scheduler;
    const commit = log.commitKeepingLock.bind(log);
    let resume = (): void => {};
    const resumed = new Promise<void>((resolve) => (resume = resolve));
    jest
      .spyOn(log, 'commitKeepingLock')
      .mockImplementationOnce((batch: Batch) => resumed.then(() => commit(batch)));
    return resume;
  };
  const logged = () => cluster.events('app.submitted').map(({ app }) => app);
  return { cluster, scheduler, outcomes, submit, fillBatch, stall, logged };
}

test('the second batch is decided while the first commits, and neither shows before it has landed', async () => {
  const { cluster, scheduler, outcomes, submit, fillBatch, stall, logged } = await start();
  const observed: number[][] = [];
  scheduler.replica.observe('scheduler', (events, firstSeq) =>
    observed.push([firstSeq + events.length - 1, scheduler.replica.uncommittedState.seq]),
  );
  const resume = stall();
  const published = jest.spyOn(cluster.bus, 'publish');
  fillBatch('first');
  submit('second');
  const killed = cluster.send('app.kill', { id: 'first' });
  await cluster.settle();
  const read = jest.fn(({ seq }: { seq: number }) => seq);
  void scheduler.replica.read(read);
  await cluster.settle();
  expect(scheduler.replica.uncommittedState.apps.has('second')).toBe(true);
  expect([outcomes.size, observed, logged()]).toEqual([0, [], []]);
  expect(read).not.toHaveBeenCalled();
  expect(published).not.toHaveBeenCalled();

  resume();
  await cluster.settle();
  // The first reply is of the state before the kill, which was not committed when it went out.
  expect(Object.fromEntries(outcomes)).toEqual({ first: 'pending', second: 'pending' });
  const { seq, app } = await killed;
  expect(app.state).toBe('killed');
  expect(observed).toEqual([[seq, seq]]);
  expect(read).toHaveReturnedWith(seq);
});

test.each(['before-commit', 'after-commit'] as const)(
  'when the first commit breaks %s and is mended, the second batch is decided again',
  async (step) => {
    const { cluster, scheduler, outcomes, submit, fillBatch, logged } = await start();
    const before = scheduler.replica.uncommittedState;
    scheduler.log.failNext(step);
    fillBatch('first');
    submit('second');
    await cluster.settle();
    expect(scheduler.replica.uncommittedState).not.toBe(before);
    expect(Object.fromEntries(outcomes)).toEqual({ first: 'pending', second: 'pending' });
    expect(logged()).toEqual(['first', 'second']);
  },
);

test.each([
  ['before-commit', []],
  ['after-commit', ['first']],
] as const)('when the database goes down %s of the first, nothing is acknowledged', async (step, landed) => {
  const { cluster, scheduler, outcomes, submit, fillBatch, logged } = await start();
  scheduler.log.goDownAt(step);
  fillBatch('first');
  submit('second');
  await cluster.settle();
  expect(Object.fromEntries(outcomes)).toEqual({ first: 'unavailable', second: 'unavailable' });
  scheduler.log.down = false;
  expect((await cluster.call('app.list')).apps.map(({ id }) => id)).toEqual(landed);
  expect(logged()).toEqual(landed);
});

test('a command that throws halfway in the second batch leaves the first answered', async () => {
  const { cluster, scheduler, outcomes, submit, fillBatch, logged } = await start();
  const faults = cluster.collectFaults();
  fillBatch('first');
  submit('second');
  await Promise.resolve();
  const broken = scheduler.replica.write('scheduler', (transaction) => {
    transaction.emit({ type: 'app.erased', by: 'admin', app: 'gone', user: 'admin' });
    throw new TypeError('a fault');
  });
  await expect(broken).rejects.toMatchObject({ code: 'internal' });
  await cluster.settle();
  expect(Object.fromEntries(outcomes)).toEqual({ first: 'pending', second: 'pending' });
  expect([logged(), cluster.events('app.erased'), faults.length]).toEqual([['first', 'second'], [], 1]);
});

test('an app that the first batch retires is still known to the second', async () => {
  const { cluster, scheduler, outcomes, submit, fillBatch, logged } = await start('retention: {apps: 0}');
  submit('old');
  await cluster.settle();
  const overlapped = jest.spyOn(scheduler.log, 'commitKeepingLock');
  await cluster.send('app.kill', { id: 'old' });
  fillBatch('first');
  submit('old');
  await cluster.settle();
  expect(overlapped.mock.calls[0]![0].apps).toMatchObject([{ app: { id: 'old' } }]);
  expect(outcomes.get('old')).toBe('killed');
  expect(logged()).toEqual(['old', 'first']);
});

test('a writer that waits gets the lock after the batch that is already decided', async () => {
  const { cluster, fillBatch, stall } = await start('{}', processPerService);
  const resume = stall();
  for (const id of ['a', 'b', 'c']) fillBatch(id);
  await cluster.settle();
  const heartbeat = cluster.heartbeat('n1', { resources: { memory: 1024, vcores: 1 } });
  await cluster.settle();
  resume();
  await heartbeat;
  await cluster.settle();
  const order = cluster.events().filter(({ type }) => /app.submitted|node.registered/.test(type));
  expect(order).toMatchObject([{ app: 'a' }, { app: 'b' }, { node: 'n1' }, { app: 'c' }]);
});

test('a lone command frees the lock with its commit', async () => {
  const { cluster, scheduler, submit, logged } = await start();
  const overlapped = jest.spyOn(scheduler.log, 'commitKeepingLock');
  submit('only');
  await cluster.settle();
  expect(logged()).toEqual(['only']);
  expect(overlapped).not.toHaveBeenCalled();
});
