import type { Request } from '#contracts';
import { limits } from '#contracts/wire';
import { Scenario, refusal, task } from './scenario';

async function story({ cluster }: Scenario, subject: Request<'audit.explain'>, user?: string) {
  const { chapters } = await cluster.call('audit.explain', subject, user);
  return chapters.flatMap(({ title, sentences }) => [title, ...sentences.map(({ text }) => text)]).join('\n');
}

const mapped = (priority: number) =>
  `{auditors: [eve], queues: {a: {}, b: {}}, workflowPriorities: [{workflow: nightly, queue: root.a, priority: ${priority}}]}`;
const tagged = (queue: string, workflow = 'Nightly') => ({
  queue,
  tags: [`workflowid:${workflow}`],
  tasks: [task(1)],
});

test("a workflow's story has its mappings, the apps that they reached and missed, and later changes", async () => {
  const scenario = await Scenario.start(mapped(5), 8);
  const { cluster } = scenario;
  expect(await story(scenario, { workflow: 'nightly' })).toContain('No app has carried its tag.');
  await scenario.submit('first', { ...tagged('a'), priority: 1 });
  await scenario.submit('astray', tagged('b'));
  await scenario.submit('plain', { queue: 'a', tasks: [task(1)] });
  await cluster.configure(mapped(9), { comment: 'month end' });
  await scenario.submit('second', tagged('a'));
  await scenario.submit('third', tagged('a'), 'bob');
  await cluster.call('app.update', { id: 'second', priority: 2 });
  await cluster.call('app.update', { id: 'astray', queue: 'a' });
  expect(await story(scenario, { name: 'NIGHTLY' }, 'eve')).toMatchInlineSnapshot(`
   "Workflow nightly
   In version 1, admin set the priority of workflow nightly on root.a to 5.
   Until the next change, 1 app got a priority by its mappings, and 1 did not.
   In version 2, admin changed the priority of workflow nightly on root.a from 5 to 9: "month end".
   Since then, 2 apps got a priority by its mappings, and 0 did not.
   It is now mapped to priority 9 on root.a.
   It has had 4 apps, of which 3 got a priority by its mappings.
   Its apps
   App first of ann in root.a got priority 5 by the mapping on root.a, which admin set in version 1, in place of the 1 asked for.
   App astray of ann in root.b got priority 0 by the queue's default, since no mapping of the workflow reached that queue.
   2 apps (third and second) of ann and bob in root.a got priority 9 by the mapping on root.a, which admin set in version 2.
   Later changes to its apps
   User admin set the priority of app second to 2 in root.a; the mapping on root.a had given it 9.
   User admin moved app astray to root.a. It kept priority 0, since mappings apply only at submission."
  `);

  const { events } = await cluster.call('audit.log', { workflow: ' Nightly' });
  expect(new Set(events.map((event) => ('app' in event ? event.app : event.type)))).toEqual(
    new Set(['config.applied', 'first', 'astray', 'second', 'third']),
  );
  expect((await cluster.call('audit.log', { workflow: 'weekly' })).warnings).toEqual([
    expect.stringContaining('weekly'),
  ]);
  for (const subject of [{ workflow: 'nightly' }, { node: 'n1' }, { event: 1 }])
    await expect(story(scenario, subject, 'ann')).rejects.toMatchObject(refusal('forbidden', 'auditors'));
  for (const subject of [{ workflow: 'weekly' }, { node: 'n2' }, { event: 9999 }])
    await expect(story(scenario, subject)).rejects.toMatchObject(refusal('not-found', 'knows no'));
});

test('a workflow may have any name and no mapping, and an app of its name comes first', async () => {
  const scenario = await Scenario.start(mapped(5), 8);
  await scenario.submit('nightly', tagged('a', 'Bücher @ 9'));
  expect(await story(scenario, { workflow: 'bücher @ 9' })).toMatch(
    /never had a mapping[^]*App nightly of ann/,
  );
  expect((await scenario.cluster.call('audit.log', { workflow: 'BÜCHER @ 9' })).events[0]).toMatchObject({
    app: 'nightly',
  });
  expect(await story(scenario, { name: 'nightly' })).toMatch(/^App nightly/);
});

test("a node's story runs through loss, drain, removal and return", async () => {
  const scenario = await Scenario.start('{nodeExpiry: 20s}', 4);
  const { cluster } = scenario;
  await scenario.submit('work', { tasks: [task(2)] });
  await cluster.settle();
  cluster.silence('n1');
  await cluster.advance(30_000);
  await scenario.node('n1', 8);
  await cluster.settle();
  await cluster.call('node.update', { id: 'n1', drain: true, timeout: 5 });
  await cluster.advance(6000);
  await cluster.call('node.update', { id: 'n1', drain: false, partition: 'fast' });
  await cluster.call('node.remove', { id: 'n1' });
  await scenario.node('n1', 1, { healthy: false, problem: 'disk full' });
  expect(await story(scenario, { name: 'n1' })).toMatchInlineSnapshot(`
   "Node n1
   It joined, with 4 MiB, 10000 vcores.
   It was lost, not having been heard for 20 s. That cost 2 containers: 2 of ann's app work.
   It came back, and was resized from 4 MiB, 10000 vcores to 8 MiB, 10000 vcores.
   User admin ordered a drain, with a timeout of 5 s.
   The drain ended. That cost 2 containers: 2 of ann's app work.
   User admin put it in partition fast.
   User admin called off the drain.
   User admin removed it.
   It joined again, with 1 MiB, 10000 vcores, unhealthy: "disk full".
   It is now unhealthy, and runs 0 containers.
   What ran there
   It has had 4 containers: 4 of ann's app work.
   Of those that ended: 4 lost or drained.
   The configuration behind it
   The loss came under configuration version 1, which admin applied at position 1.
   Version 1 (position 1) last set nodeExpiry, when admin changed nodeExpiry from 30s to 20s."
  `);
});

test('a busy node has all its containers counted, and only the latest read', async () => {
  const scenario = await Scenario.start('{maxPriority: 5}', 2000);
  await scenario.submit('wide', { tasks: [task(limits.storyLatest + 200)] });
  await scenario.cluster.settle();
  expect(await story(scenario, { node: 'n1' })).toMatch(
    /had 1,200 containers. Of the 1,000 from position \d+ on: 1,000 of ann's app wide/,
  );
});

test('a setting is traced to the version that set it, not to the one in force', async () => {
  const config = (lifetime: string, more = '') =>
    `{${more} queues: {team: {maxLifetime: ${lifetime}, autoCreate: {leaf: {defaultPriority: 4}}}}}`;
  const scenario = await Scenario.start(config('2h'), 4);
  await scenario.cluster.configure(config('1h'), { comment: 'shorter' });
  await scenario.cluster.configure(config('1h', 'maxPriority: 50,'));
  await scenario.submit('job', { queue: 'root.team.ann', tasks: [task(1)] });
  await scenario.cluster.configure(config('3h'));
  const text = await story(scenario, { app: 'job' }, 'ann');
  expect(text).toContain('The submission came under configuration version 3');
  expect(text).toMatch(
    /Version 2 .* maxLifetime of root.team.ann, when admin changed root.team.maxLifetime from 2h to 1h: "shorter"/,
  );
  expect(text).toMatch(/Version 1 .* defaultPriority of root.team.ann, when admin added root.team/);
  expect(await story(scenario, { queue: 'root.team.ann' })).toMatch(
    /creation of the queue came under configuration version 3.*\nVersion 1 .* autoCreate of root.team/,
  );
});

test("a preempted container's chain of causes reaches the configuration", async () => {
  const shares = (weight: number) => `{preemption: {grace: 10s}, queues: {a: {}, b: {weight: ${weight}}}}`;
  const scenario = await Scenario.start(shares(1), 4);
  await scenario.submit('hog', { queue: 'a', tasks: [task(4)] });
  await scenario.cluster.advance(60_000);
  await scenario.cluster.configure(shares(3), { comment: 'for the release' });
  await scenario.submit('owed', { queue: 'b', tasks: [task(1)] }, 'bob');
  await scenario.cluster.advance(20_000);
  const [ended] = (await scenario.cluster.call('audit.log', { type: 'container.ended' })).events;
  expect(await story(scenario, { event: ended!.seq })).toMatchInlineSnapshot(`
   "The causes of event 16
   In force from here was configuration version 2, which admin applied at position 9: "for the release".
   Event 10 was app.submitted, of app owed and queue root.b, by bob.
   Event 11 was preemption.proposed, of app owed, because of event 10.
   Event 12 was preemption.accepted, because of event 11.
   Event 13 was container.warned, of container c-1-8 and app hog, because of event 12.
   Event 16 was container.ended, of container c-1-8 and app hog, because of event 13.
   The configuration behind it
   The preemption came under configuration version 2, which admin applied at position 9.
   Version 2 (position 9) last set the shares that make the guarantee of root.b, when admin changed root.b.weight from 1 to 3: "for the release".
   Version 1 (position 1) last set the rules of preemption, when admin changed preemption.grace from 15s to 10s."
  `);
});
