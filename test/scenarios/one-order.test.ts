import { Scenario, task } from './scenario';

const gang = (count: number, memory: number) => task(count, memory, { gang: true });

/** Ends the app's oldest container, again and again, until the large app runs. Gives how many had to end. */
async function endsUntilStart(scenario: Scenario, ...streams: string[]): Promise<number> {
  for (let ends = 0; ends < 60; ends++) {
    const running = await scenario.running();
    if (running.large! > 0) return ends;
    const live = streams.filter((id) => running[id]! > 0);
    await scenario.release(live[ends % live.length]!);
    await scenario.cluster.advance(2000);
  }
  return Infinity;
}

describe.each([
  ['skip', true],
  ['skip', false],
  ['wait', true],
  ['wait', false],
])('with atLimit: %s and preemption %s', (atLimit, enabled) => {
  const start = (queues: string, ...sizes: number[]) =>
    Scenario.start(
      `{atLimit: ${atLimit}, holds: {after: 1}, preemption: {enabled: ${enabled}, grace: 1}, queues: ${queues}}`,
      ...sizes,
    );

  describe.each([
    ['a large job', task(1, 4)],
    ['a gang', gang(2, 2)],
  ])('%s', (_, large) => {
    async function contest(scenario: Scenario, queue = 'a', user = 'bob') {
      await scenario.submit('small', { queue: 'a', tasks: [task(1000)] });
      await scenario.submit('large', { queue, priority: 5, tasks: [large] }, user);
      await scenario.cluster.advance(2000);
      return endsUntilStart(scenario, 'small');
    }

    test('starts in a full cluster', async () => {
      expect(await contest(await start('{a: {}}', 4))).toBe(4);
    });

    test("starts at its queue's maximum", async () => {
      expect(await contest(await start('{a: {max: {memory: 4}}}', 16))).toBe(4);
    });

    test("starts at its parent's maximum, behind a sibling's small jobs", async () => {
      const scenario = await start('{p: {max: {memory: 4}, preemptable: false, queues: {a: {}, b: {}}}}', 16);
      expect(await contest(scenario, 'b')).toBe(4);
    });

    test("starts at its user's limit", async () => {
      const scenario = await start('{a: {capacity: 25%, userLimit: {minimum: 100%, factor: 1}}, b: {}}', 16);
      expect(await contest(scenario, 'a', 'ann')).toBeLessThanOrEqual(5);
    });

    test('starts in a fair leaf, though it uses more than each new app', async () => {
      const scenario = await start('{a: {order: fair, max: {memory: 6}}}', 16);
      await scenario.submit('keeper', { queue: 'a', tasks: [task(1, 2)] });
      await scenario.submit('small', { queue: 'a', tasks: [task(1000)] });
      await scenario.submit('large', { queue: 'a', tasks: [large] });
      await scenario.cluster.advance(2000);
      expect(await endsUntilStart(scenario, 'small')).toBe(4);
    });

    test('starts while its own queue and another both keep their guarantees full', async () => {
      const scenario = await start('{a: {}, b: {}}', 4, 4);
      await scenario.submit('ours', { queue: 'a', tasks: [task(1000)] });
      await scenario.submit('theirs', { queue: 'b', tasks: [task(1000)] });
      for (let turn = 0; turn < 4; turn++) await scenario.release('ours');
      await scenario.submit('large', { queue: 'a', priority: 5, tasks: [large] });
      await scenario.cluster.advance(2000);
      expect(await endsUntilStart(scenario, 'theirs', 'ours')).toBeLessThan(20);
    });

    test('that can never fit under the maximum blocks nobody', async () => {
      const scenario = await start('{a: {max: {memory: 3}}}', 16);
      await scenario.submit('large', { queue: 'a', tasks: [large] });
      await scenario.cluster.advance(2000);
      await scenario.submit('small', { queue: 'a', tasks: [task(9)] });
      expect(await scenario.running()).toEqual({ large: 0, small: 3 });
      expect(await scenario.why('large')).toMatch(/^queue-max: .*not fit even in an empty queue/);
    });

    test('that is urgent starts before an older one that holds the room', async () => {
      const scenario = await start('{a: {}}', 4);
      await scenario.submit('first', { queue: 'a', tasks: [task(2, 2)] });
      await scenario.submit('older', { queue: 'a', tasks: [large] });
      await scenario.release('first');
      await scenario.cluster.advance(2000);
      await scenario.submit('urgent', { queue: 'a', priority: 9, tasks: [large] });
      await scenario.release('first');
      expect(await scenario.running()).toMatchObject({ older: 0, urgent: large.count });
    });

    test('that is urgent keeps the room from a smaller, older one that holds it', async () => {
      const scenario = await start('{a: {}}', 4);
      await scenario.submit('first', { queue: 'a', tasks: [task(4)] });
      await scenario.submit('older', { queue: 'a', tasks: [task(1, 2)] });
      await scenario.submit('tiny', { queue: 'a', tasks: [task(9)] });
      await scenario.cluster.advance(2000);
      await scenario.release('first');
      await scenario.submit('large', { queue: 'a', priority: 9, tasks: [large] });
      await scenario.cluster.advance(2000);
      expect(await endsUntilStart(scenario, 'first')).toBe(3);
      expect(await scenario.running()).toMatchObject({ older: 0, tiny: 0 });
    });
  });
});

test("a job that waits at its queue's maximum keeps no room from other queues, and why names it", async () => {
  const scenario = await Scenario.start('{holds: {after: 0}, queues: {a: {max: {memory: 4}}, b: {}}}', 8);
  await scenario.submit('small', { queue: 'a', tasks: [task(100)] });
  await scenario.submit('large', { queue: 'a', priority: 5, tasks: [task(1, 4)] });
  await scenario.release('small');
  await scenario.submit('other', { queue: 'b', tasks: [task(9)] });
  expect(await scenario.running()).toEqual({ small: 3, large: 0, other: 5 });
  expect(await scenario.why('small')).toMatch(/^queue-max: .*max of root.a is kept for app "large"/);
  expect((await scenario.cluster.call('app.why', { id: 'small' })).reasons).toMatchObject([
    { behind: 'large' },
  ]);
});

test('a hold under a limit lets a more urgent job by, and lapses behind work that never ends', async () => {
  const scenario = await Scenario.start('{holds: {after: 0, lapse: 10}, queues: {a: {max: {memory: 4}}}}', 8);
  await scenario.submit('endless', { queue: 'a', tasks: [task(1)] });
  await scenario.submit('large', { queue: 'a', tasks: [task(1, 4)] });
  await scenario.submit('small', { queue: 'a', tasks: [task(2)] });
  await scenario.submit('urgent', { queue: 'a', priority: 1, tasks: [task(1)] });
  expect(await scenario.running()).toMatchObject({ small: 0, urgent: 1 });
  await scenario.cluster.advance(10_000);
  expect(await scenario.running()).toMatchObject({ small: 2 });
});

test('a backlog of equal asks at a maximum writes no hold', async () => {
  const scenario = await Scenario.start('{holds: {after: 0}, queues: {a: {max: {memory: 2}}}}', 8);
  for (const id of ['one', 'two']) await scenario.submit(id, { queue: 'a', tasks: [task(5)] });
  for (let turn = 0; turn < 4; turn++) await scenario.release('one');
  expect(scenario.cluster.events('limit.held')).toEqual([]);
});

test('jobs that run longer than holds.lapse do not starve a large one', async () => {
  const scenario = await Scenario.start('holds: {after: 1, lapse: 10}', 2);
  await scenario.submit('small', { tasks: [task(100)] });
  await scenario.submit('large', { priority: 1, tasks: [task(1, 2)] });
  for (let turn = 0; turn < 10 && (await scenario.running()).large === 0; turn++) {
    await scenario.cluster.advance(35_000);
    await scenario.release('small');
  }
  expect(await scenario.running()).toMatchObject({ large: 1 });
});

test('a hold that stalled behind an endless job goes to another node', async () => {
  const scenario = await Scenario.start('holds: {after: 0, lapse: 10}', 4, 4);
  await scenario.submit('endless', { tasks: [task(1)] });
  await scenario.submit('short', { tasks: [task(2, 1, { nodes: ['n2'], relaxLocality: false })] });
  await scenario.submit('large', { tasks: [task(1, 4)] });
  await scenario.submit('unplaced', { tasks: [task(1, 1, { attributes: { zone: ['none'] } })] });
  await scenario.cluster.advance(20_000);
  expect(scenario.cluster.events('hold.placed').map(({ node }) => node)).toEqual(['n1', 'n2']);
});

test('an urgent gang starts at once on idle room that a gang holds', async () => {
  const scenario = await Scenario.start('holds: {after: 0}', 8, 8);
  await scenario.submit('first', { tasks: [task(1)] });
  await scenario.submit('older', { tasks: [gang(2, 8)] });
  await scenario.submit('later', { tasks: [gang(2, 1)] });
  await scenario.submit('urgent', { priority: 9, tasks: [gang(2, 1)] });
  expect(await scenario.running()).toMatchObject({ later: 0, urgent: 2 });
  expect(await scenario.why('later')).toMatch(/^gang: .*held for app "older"/);
});

test('a gang is not starved by single jobs that take turns at holding its nodes', async () => {
  const scenario = await Scenario.start(
    '{holds: {after: 0}, preemption: {enabled: false}, queues: {a: {}, b: {}}}',
    4,
    4,
  );
  await scenario.submit('stream', { queue: 'a', tasks: [task(100, 3)] });
  await scenario.submit('unplaced', { queue: 'a', tasks: [task(1, 1, { attributes: { zone: ['none'] } })] });
  await scenario.submit('large', { queue: 'b', tasks: [gang(2, 4)] });
  expect(await endsUntilStart(scenario, 'stream')).toBeLessThanOrEqual(4);
});

test('a preemption for a later ask takes victims, and not what a hold before it has collected', async () => {
  const scenario = await Scenario.start(
    '{holds: {after: 0}, preemption: {grace: 1}, queues: {a: {}, b: {}}}',
    8,
  );
  await scenario.submit('borrower', { queue: 'b', tasks: [task(7)] });
  await scenario.submit('large', { queue: 'a', tasks: [task(1, 8)] });
  await scenario.submit('small', { queue: 'a', tasks: [task(1)] });
  await scenario.cluster.advance(4000);
  expect(await scenario.running()).toEqual({ borrower: 6, large: 0, small: 1 });
});

describe("a user's limit counts a gang as its members one by one", () => {
  test.each([
    [5, 5],
    [6, 0],
  ])('of %i members under a ceiling of 4, %i start', async (members, started) => {
    const scenario = await Scenario.start(
      'queues: {a: {capacity: 25%, userLimit: {minimum: 100%, factor: 1}}, b: {}}',
      16,
    );
    await scenario.submit('gang', { queue: 'a', tasks: [gang(members, 1)] });
    expect(await scenario.running()).toEqual({ gang: started });
  });

  test('a lone user may fill the queue with one', async () => {
    const scenario = await Scenario.start('queues: {a: {userLimit: {minimum: 25%}}}', 16);
    await scenario.submit('gang', { queue: 'a', tasks: [gang(16, 1)] });
    expect(await scenario.running()).toEqual({ gang: 16 });
  });

  test('beside another active user it gets only an even part', async () => {
    const scenario = await Scenario.start('queues: {a: {userLimit: {minimum: 25%}}}');
    await scenario.submit('gang', { queue: 'a', tasks: [gang(12, 1)] });
    await scenario.submit('other', { queue: 'a', tasks: [task(100)] }, 'bob');
    await scenario.node('n1', 16);
    expect(await scenario.running()).toMatchObject({ gang: 0 });
    expect(await scenario.why('gang')).toMatch(
      /^user-limit: .*would use 11 MiB before the gang's last member/,
    );
  });
});

describe('a grant that passes a hold', () => {
  test('ends the hold that its own task had on another node', async () => {
    const scenario = await Scenario.start('{holds: {after: 0}, preemption: {enabled: false}}', 4, 4);
    for (const node of ['n1', 'n2'])
      await scenario.submit(node, { tasks: [task(4, 1, { nodes: [node], relaxLocality: false })] });
    await scenario.submit('low', { tasks: [task(1, 4)] });
    await scenario.submit('small', { tasks: [task(100)] });
    await scenario.release('n1');
    await scenario.submit('urgent', { priority: 5, tasks: [task(1, 3)] });
    await scenario.release('n2');
    await scenario.release('n1', 2);
    const own = scenario.cluster.events('hold.placed').find(({ app }) => app === 'urgent')!;
    expect(own.node).toBe('n2');
    expect(scenario.cluster.events('container.granted').at(-1)).toMatchObject({
      app: 'urgent',
      node: 'n1',
      hold: own.seq,
    });
  });

  test.each([
    ['large job', task(1, 4)],
    ['gang', gang(2, 2)],
  ])('does not use up the turns of a %s before it in its leaf', async (_, large) => {
    const queues = '{b: {}, a: {}, c: {capacity: 10%, max: {memory: 1}}}';
    const scenario = await Scenario.start(
      `{holds: {after: 0}, preemption: {enabled: false}, queues: ${queues}}`,
    );
    // The smallest ask makes the last free MiB worth holding, so the other queue holds the node at all times.
    await scenario.submit('tiny', { queue: 'c', tasks: [task(1000)] });
    await scenario.submit('theirs', { queue: 'b', tasks: [task(1000, 2)] });
    await scenario.submit('ours', { queue: 'a', tasks: [task(1000, 2)] });
    await scenario.node('n1', 10);
    await scenario.submit('large', { queue: 'a', priority: 5, tasks: [large] });
    expect(await endsUntilStart(scenario, 'ours', 'theirs')).toBeLessThanOrEqual(8);
  });
});

test('room won from another queue does not go to an urgent ask that would be preempted in turn', async () => {
  const scenario = await Scenario.start('{preemption: {grace: 1}, queues: {a: {capacity: {gpu: 2}}, b: {}}}');
  await scenario.cluster.heartbeat('n1', { resources: { memory: 4, vcores: 8, gpu: 4 } });
  await scenario.submit('share', { queue: 'a', tasks: [{ count: 1, resources: { memory: 1, gpu: 0.5 } }] });
  await scenario.submit('stream', { queue: 'b', tasks: [task(100)] });
  await scenario.submit('urgent', {
    queue: 'b',
    priority: 2,
    tasks: [{ count: 1, resources: { memory: 1, gpu: 4 } }],
  });
  await scenario.cluster.advance(10_000);
  const before = scenario.cluster.events('container.warned').length;
  await scenario.cluster.advance(10_000);
  expect(scenario.cluster.events('container.warned')).toHaveLength(before);
});

test('a large job that is behind a long one of its own starts, though another queue uses less of its guarantee', async () => {
  const scenario = await Scenario.start(
    '{holds: {after: 1}, preemption: {enabled: false}, queues: {a: {}, b: {}}}',
    8,
  );
  await scenario.submit('long', { queue: 'b', tasks: [task(1)] }, 'bob');
  await scenario.submit('small', { queue: 'a', tasks: [task(1000)] });
  await scenario.submit('large', { queue: 'b', tasks: [task(1, 7)] }, 'bob');
  await scenario.cluster.advance(2000);
  expect(await endsUntilStart(scenario, 'small')).toBe(7);
});

test('a job that is larger than its guarantee keeps no room idle while the lender wants its share', async () => {
  const scenario = await Scenario.start(
    '{holds: {after: 1}, preemption: {grace: 1}, queues: {a: {}, b: {}}}',
    8,
  );
  await scenario.submit('small', { queue: 'a', tasks: [task(1000)] });
  await scenario.submit('large', { queue: 'b', tasks: [task(1, 8)] }, 'bob');
  await scenario.cluster.advance(2000);
  for (let ends = 0; ends < 6; ends++) {
    await scenario.release('small');
    await scenario.cluster.advance(2000);
  }
  expect(await scenario.running()).toEqual({ small: 8, large: 0 });
});

test('under atLimit: wait, a job whose hold has stalled withholds nothing from other queues', async () => {
  const scenario = await Scenario.start(
    '{atLimit: wait, holds: {after: 1, lapse: 60}, preemption: {enabled: false}, queues: {a: {}, b: {}}}',
    8,
  );
  await scenario.submit('endless', { queue: 'a', tasks: [task(1)] });
  await scenario.submit('large', { queue: 'b', tasks: [task(1, 8)] }, 'bob');
  await scenario.cluster.advance(2000);
  await scenario.submit('small', { queue: 'a', tasks: [task(3)] });
  expect((await scenario.running()).small).toBe(0);
  await scenario.cluster.advance(70_000);
  expect(await scenario.running()).toEqual({ endless: 1, large: 0, small: 3 });
});

test("a large job keeps its node while the idle room there lowers its user's limit", async () => {
  const scenario = await Scenario.start(
    '{placement: pack, holds: {after: 0}, preemption: {enabled: false}, queues: {a: {capacity: 25%, userLimit: {minimum: 25%}}, b: {}}}',
    40,
    40,
  );
  await scenario.submit('theirs', { queue: 'a', tasks: [task(1000, 10, { maxRunning: 2 })] }, 'bob');
  await scenario.submit('ours', { queue: 'a', tasks: [task(1000, 10, { avoid: ['n1'] })] });
  await scenario.submit('large', { queue: 'a', priority: 5, tasks: [task(1, 40)] });
  expect(await endsUntilStart(scenario, 'ours', 'theirs', 'theirs')).toBe(3);
  expect(scenario.cluster.events('hold.ended').filter(({ app }) => app === 'large')).toEqual([]);
});

test('a large gang keeps its holds when an urgent job passes, and starts after that job', async () => {
  const scenario = await Scenario.start('{holds: {after: 1}}', 100);
  const size = { resources: { memory: 1, vcores: 0.01 } };
  await scenario.submit('small', { tasks: [task(1)] });
  await scenario.submit('large', { tasks: [{ count: 100, gang: true, ...size }] }, 'bob');
  await scenario.cluster.advance(2000);
  await scenario.submit('urgent', { priority: 5, tasks: [task(1)] });
  await scenario.submit('later', { tasks: [task(1)] });
  await scenario.release('small');
  expect(await scenario.running()).toMatchObject({ urgent: 1, large: 0, later: 0 });
  expect(scenario.cluster.events('hold.ended')).toEqual([]);
  await scenario.release('urgent');
  expect(await scenario.running()).toMatchObject({ large: 100, later: 0 });
});
