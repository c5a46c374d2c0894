import { Scenario, refusal, task } from './scenario';

const pathsOf = async ({ cluster }: Scenario) =>
  (await cluster.call('queue.list')).queues.map(({ path }) => path);

const mapped = `
  groups: { ml: [bob], lost: [cy] }
  mappings:
    - { user: eve, reject: true }
    - { appName: nightly, queue: etl }
    - { queue: "%primary_group" }
    - { queue: "root.users.%user" }
  queues: { etl: {}, ml: {}, users: { autoCreate: true } }`;

test.each([
  ['bob', { name: 'nightly' }, 'root.etl'],
  ['bob', {}, 'root.ml'],
  ['cy', {}, 'root.users.cy'],
  ['a.b', { queue: 'default' }, 'root.users.a_dot_b'],
  ['bob', { queue: 'etl' }, 'root.etl'],
])('the app of %s with %j goes to %s', async (user, app, queue) => {
  const scenario = await Scenario.start(mapped);
  const submit = () => scenario.submit('job', { ...app, open: true }, user);
  expect((await submit()).app.queue).toBe(queue);
  expect(await scenario.written(submit)).toBe(0);
});

test('with mappingsOverride they also decide for an app that names its queue', async () => {
  const scenario = await Scenario.start(`${mapped}\n  mappingsOverride: true`);
  expect((await scenario.submit('job', { queue: 'etl', open: true }, 'bob')).app.queue).toBe('root.ml');
  await expect(scenario.submit('no', { queue: 'etl', open: true }, 'eve')).rejects.toMatchObject(
    refusal('forbidden', 'mapping 1'),
  );
});

test.each([
  ['without mappingsOverride', mapped],
  [
    'for its administrator',
    `${mapped.replace('etl: {}', 'etl: { administer: [bob] }')}\n  mappingsOverride: true`,
  ],
  [
    'where a mapping lets users choose',
    `${mapped.replace('%primary_group', '%specified')}\n  mappingsOverride: true`,
  ],
])('an app moves to the queue that is named %s', async (_, rules) => {
  const scenario = await Scenario.start(rules);
  expect((await scenario.submit('job', { open: true }, 'bob')).app.queue).not.toBe('root.etl');
  const { app } = await scenario.cluster.call('app.update', { id: 'job', queue: 'etl' }, 'bob');
  expect(app.queue).toBe('root.etl');
});

describe('a queue that a submission makes', () => {
  let scenario: Scenario;
  const rules =
    'queues: { labs: { autoCreate: { maxQueues: 2, expiry: 10, leaf: { max: 30%, submit: [ann] } } } }';
  beforeEach(async () => {
    scenario = await Scenario.start(rules, 10);
  });

  test('follows the template, also when that changes', async () => {
    await scenario.submit('job', { queue: 'labs.x', tasks: [task(9)] });
    expect(await scenario.running()).toEqual({ job: 3 });
    await scenario.cluster.configure(rules.replace('30%', '50%'));
    expect(await scenario.running()).toEqual({ job: 5 });
  });

  test('is removed once it has been empty for its expiry, and so is a parent made for it', async () => {
    await scenario.submit('job', { queue: 'labs.x.y', open: true });
    await scenario.cluster.advance(20_000);
    await scenario.cluster.call('app.kill', { id: 'job' });
    await scenario.cluster.advance(9999);
    expect(await pathsOf(scenario)).toEqual(['root', 'root.labs', 'root.labs.x', 'root.labs.x.y']);
    await scenario.cluster.advance(1);
    expect(await pathsOf(scenario)).toEqual(['root', 'root.labs']);
  });

  test('is not made for an app that is refused', async () => {
    const submit = (queue: string, user?: string) => scenario.submit(queue, { queue, open: true }, user);
    await expect(submit('labs.x', 'bob')).rejects.toMatchObject(refusal('forbidden', 'may not submit'));
    await expect(submit('labs.x.y.z')).rejects.toMatchObject(refusal('not-found', '3 new levels'));
    for (const queue of ['labs.a', 'labs.b']) await submit(queue);
    await expect(submit('labs.c')).rejects.toMatchObject(refusal('conflict', 'autoCreate.maxQueues'));
    expect(await pathsOf(scenario)).toEqual(['root', 'root.labs', 'root.labs.a', 'root.labs.b']);
  });
});
