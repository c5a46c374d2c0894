import type { Request } from '#contracts';
import { book, stageOf, within } from './booking';
import { Scenario, refusal, task } from './scenario';

async function story({ cluster }: Scenario, subject: Request<'audit.explain'>, user?: string) {
  const { chapters } = await cluster.call('audit.explain', subject, user);
  return chapters.flatMap(({ title, sentences }) => [title, ...sentences.map(({ text }) => text)]).join('\n');
}

/** Bob's `owed` takes one of the four containers of Ann's `hog`. */
async function contest(yaml: string, changed: string, queue: string) {
  const scenario = await Scenario.start(yaml, 4);
  await scenario.submit('hog', { priority: 3, tasks: [task(4, 1, { data: 'secret' })] });
  await scenario.cluster.advance(60_000);
  await scenario.cluster.configure(changed, { comment: 'for the release' });
  await scenario.submit('owed', { queue, tags: ['workflowid:nightly'], tasks: [task(1)] }, 'bob');
  await scenario.cluster.advance(20_000);
  return scenario;
}

const shares = (weight: number) =>
  `{preemption: {grace: 10s}, mappings: [{user: ann, queue: a}], queues: {a: {}, b: {weight: ${weight}}}}`;
const mapped = (priority: number) =>
  `{preemption: {withinQueue: priority}, workflowPriorities: [{workflow: nightly, queue: root.default, priority: ${priority}}]}`;

test('both sides of a preemption, the container and the queue have their stories', async () => {
  const scenario = await contest(shares(1), shares(3), 'b');
  await scenario.release('owed');
  const { container } = scenario.cluster.events('container.warned')[0]!;
  expect(await story(scenario, { app: 'hog' }, 'ann')).toMatchInlineSnapshot(`
   "App hog
   User ann submitted app hog, asking for 4 containers of 1 MiB, 0.001 vcores (task "task").
   Configuration version 1 was in force, which admin applied at 2030-01-01T00:00:00.000Z (position 1).
   Mapping 1 (user ann to a) put it in root.a.
   Its priority was 3, as asked.
   Task "task" got 4 containers on n1.
   Container c-1-8 was warned to make room within 10 s for bob's app owed. The reason, under configuration version 2, was a queue below its guarantee: root.b used nothing and was entitled to 1 MiB, 0.001 vcores; root.a used 4 MiB, 0.004 vcores and was entitled to 3 MiB, 0.004 vcores.
   Container c-1-8 was preempted for bob's app owed, having run for 1 min 10 s. The work was asked for again, using no retry.
   Task "task" waited 9.75 s because no node had room.
   Task "task" got container c-1-21 (index 3, attempt 2) on n1.
   It now runs 4 containers and waits for 0.
   The configuration behind it
   The submission came under configuration version 1, which admin applied at position 1.
   Version 1 (position 1) last set mapping 1, when admin set mappings.1 to {"user":"ann","queue":"a"}.
   The preemption came under configuration version 2, which admin applied at position 9.
   Version 2 (position 9) last set the shares that make the guarantee of root.b, when admin changed root.b.weight from 1 to 3: "for the release".
   Version 1 (position 1) last set the rules of preemption, when admin changed preemption.grace from 15s to 10s."
  `);
  expect(await story(scenario, { name: 'owed' }, 'bob')).toMatchInlineSnapshot(`
   "App owed
   User bob submitted app owed, asking for 1 container of 1 MiB, 0.001 vcores (task "task").
   Configuration version 2 was in force, which admin applied at 2030-01-01T00:01:00.000Z (position 9): "for the release".
   It went to root.b, as asked.
   Its priority was 0, the queue's default.
   Room was claimed for it on n1 from 1 container of ann's app hog, with 10 s of grace (1 preempted). The reason, under configuration version 2, was a queue below its guarantee: root.b used nothing and was entitled to 1 MiB, 0.001 vcores; root.a used 4 MiB, 0.004 vcores and was entitled to 3 MiB, 0.004 vcores.
   That room on n1 was held for task "task".
   Task "task" waited 10.25 s for preempted containers to make room.
   Task "task" got container c-1-17 (index 0, attempt 1) on n1, ending its hold.
   Container c-1-17 was released, having run for 9.75 s.
   The app succeeded, 20 s after its submission.
   The configuration behind it
   The preemption came under configuration version 2, which admin applied at position 9.
   Version 2 (position 9) last set the shares that make the guarantee of root.b, when admin changed root.b.weight from 1 to 3: "for the release".
   Version 1 (position 1) last set the rules of preemption, when admin changed preemption.grace from 15s to 10s.
   The hold came under configuration version 2, which admin applied at position 9. No version had set the settings behind it."
  `);
  expect(await story(scenario, { name: container }, 'ann')).toMatchInlineSnapshot(`
   "Container c-1-8 of app hog
   User ann submitted app hog, asking for 4 containers of 1 MiB, 0.001 vcores (task "task").
   Configuration version 1 was in force, which admin applied at 2030-01-01T00:00:00.000Z (position 1).
   Mapping 1 (user ann to a) put it in root.a.
   Its priority was 3, as asked.
   Task "task" got container c-1-8 (index 3, attempt 1) on n1.
   Container c-1-8 was warned to make room within 10 s for bob's app owed. The reason, under configuration version 2, was a queue below its guarantee: root.b used nothing and was entitled to 1 MiB, 0.001 vcores; root.a used 4 MiB, 0.004 vcores and was entitled to 3 MiB, 0.004 vcores.
   Container c-1-8 was preempted for bob's app owed, having run for 1 min 10 s. The work was asked for again, using no retry.
   The configuration behind it
   The submission came under configuration version 1, which admin applied at position 1.
   Version 1 (position 1) last set mapping 1, when admin set mappings.1 to {"user":"ann","queue":"a"}.
   The preemption came under configuration version 2, which admin applied at position 9.
   Version 2 (position 9) last set the shares that make the guarantee of root.b, when admin changed root.b.weight from 1 to 3: "for the release".
   Version 1 (position 1) last set the rules of preemption, when admin changed preemption.grace from 15s to 10s."
  `);
  expect(await story(scenario, { name: 'a' })).toMatchInlineSnapshot(`
   "Queue root.a
   In version 1, admin added the queue. Its capacity was 50% of the cluster, and its maximum was 100%.
   In version 2, admin changed root.b.weight from 1 to 3: "for the release". Its capacity went from 50% to 25% of the cluster, and its maximum stayed at 100%.
   Its capacity is now 25% of the cluster, and its maximum 100%."
  `);
  expect(await story(scenario, { version: 2 })).toMatchInlineSnapshot(`
   "Configuration version 2
   User admin applied version 2, with 1 change: "for the release".
   It changed root.b.weight from 1 to 3.
   Containers preempted: 1 under settings that it changed.
   Preempted under settings that it changed, but perhaps not because of them
   1 container of ann's app hog, for bob's app owed, for the reason guarantee. This version raised the guarantee of root.b from 50% to 75%. This version lowered the guarantee of root.a from 50% to 25%."
  `);
});

test('a mapping is blamed only if the order of priorities hung on it', async () => {
  expect(await story(await contest(mapped(1), mapped(9), 'default'), { name: 'v2' })).toMatchInlineSnapshot(`
   "Configuration version 2
   User admin applied version 2, with 1 change: "for the release".
   It changed the priority of workflow nightly on root.default from 1 to 9.
   Containers preempted: 1 because of it.
   Preempted because of it
   1 container of ann's app hog, for bob's app owed, for the reason priority. This version's mapping of workflow nightly on root.default gave owed priority 9 instead of 1; without that, owed would not have outranked hog (1 against 3)."
  `);
  expect(await story(await contest(mapped(5), mapped(9), 'default'), { version: 2 })).toMatch(
    /perhaps not because of them\n.*would still have outranked hog \(5 against 3\)/,
  );
  const unrelated = await contest(mapped(9), mapped(9).replace('{', '{maxPriority: 50, '), 'default');
  expect(await story(unrelated, { version: 2 })).toMatch(/no link found\n1 container of ann's app hog/);
  expect(await story(unrelated, { version: 1 })).toContain('gave owed priority 9 instead of 0');
});

test('a reservation is booked, cleared, used and ended', async () => {
  const scenario = await Scenario.start('{queues: {booked: {reservable: true}, other: {}}}', 4);
  await scenario.submit('hog', { queue: 'other', tasks: [task(4)] }, 'bob');
  await book(scenario, { id: 'demo', ...within(60, 120, stageOf(1, 60)) });
  await scenario.submit('show', { reservation: 'demo', tasks: [task(1)] });
  await scenario.cluster.advance(121_000);
  expect(await story(scenario, { reservation: 'demo' }, 'ann')).toMatchInlineSnapshot(`
   "Reservation demo
   User ann booked 1 container of 1 MiB, 0.001 vcores for 1 min from 2030-01-01T00:01:00.000Z, in root.booked under configuration version 1.
   User ann submitted app show to it.
   Room was claimed for it on n1 from 1 container of bob's app hog, with 15.5 s of grace (1 preempted). The reason, under configuration version 1, was a reservation about to start: root.booked used nothing and was entitled to 1 MiB, 0.001 vcores; root.other used 4 MiB, 0.004 vcores and was entitled to 2 MiB, 5000 vcores.
   Room was kept for 1 container on n1.
   It started.
   App show got 1 container on n1.
   It expired.
   The configuration behind it
   The booking came under configuration version 1, which admin applied at position 1.
   Version 1 (position 1) last set the reservable of root.booked, when admin added root.booked (weight 1, max 100%, reservable true).
   Version 1 (position 1) last set the shares that make the guarantee of root.booked, when admin added root.booked (weight 1, max 100%, reservable true), added root.other (weight 1, max 100%) and removed root.default (it was weight 1, max 100%).
   The preemption came under configuration version 1, which admin applied at position 1.
   Version 1 (position 1) last set the reservable of root.booked, when admin added root.booked (weight 1, max 100%, reservable true)."
  `);
});

test('over a thousand grants make one sentence', async () => {
  const scenario = await Scenario.start('{maxPriority: 5}', 600, 600);
  await scenario.submit('wide', { tasks: [task(1200)] });
  await scenario.cluster.settle();
  expect(await story(scenario, { app: 'wide' })).toContain('got 1,200 containers on n1 and n2');
});

test("others' stories are for auditors, and a name must be plain", async () => {
  const scenario = await Scenario.start('{auditors: [eve], queues: {a: {}}}', 4);
  await scenario.submit('a', { queue: 'a', tasks: [task(1)] });
  for (const subject of [{ app: 'a' }, { queue: 'a' }, { version: 1 }]) {
    await expect(story(scenario, subject, 'bob')).rejects.toMatchObject(refusal('forbidden', 'auditors'));
    expect(await story(scenario, subject, 'eve')).toMatch(/^(App a|Queue root.a|Configuration version 1)\n/);
  }
  await expect(story(scenario, { name: 'a' })).rejects.toMatchObject(
    refusal('invalid', 'the app or the queue'),
  );
  await expect(story(scenario, { name: 'root.x' })).rejects.toMatchObject(refusal('not-found', 'root.x'));
  await expect(story(scenario, {})).rejects.toMatchObject(refusal('invalid', 'exactly one'));
});

test('the story of a preempted lease says who handed it back', async () => {
  const scenario = await Scenario.start('queues: {a: {}, b: {}}', 4);
  await scenario.submit('old', { queue: 'b', tasks: [task(2, 2)] });
  await scenario.submit('new', { queue: 'a', tasks: [task(1, 1)] }, 'bob');
  await scenario.cluster.advance(3000);
  const { container } = scenario.cluster.events('container.warned')[0]!;
  await scenario.cluster.call('app.allocate', { id: 'old', release: [container] }, 'ann');
  expect(await story(scenario, { app: 'old' })).toContain(
    "preempted for bob's app new and handed back by ann,",
  );
});
