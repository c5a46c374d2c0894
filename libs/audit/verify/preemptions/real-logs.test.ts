import { Scenario, task } from '../../../../test/scenarios/scenario';
import { verify } from '../verify';

async function contest(yaml: string): Promise<Scenario> {
  const scenario = await Scenario.start(yaml, 4);
  await scenario.submit('old', { queue: 'b', tasks: [task(2, 2)] });
  await scenario.submit('new', { queue: 'a', tasks: [task(1, 1)] }, 'bob');
  await scenario.cluster.advance(3000);
  return scenario;
}

test('a lease that its owner hands back early says so, and raises no alarm', async () => {
  const { cluster } = await contest('queues: {a: {}, b: {}}');
  const { container } = cluster.events('container.warned')[0]!;
  await cluster.call('app.allocate', { id: 'old', release: [{ id: container }] }, 'ann');
  expect(cluster.events('container.ended')).toMatchObject([{ reason: 'preempted', endedBy: 'ann' }]);
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });
});

test('a preemption by the priority of queues raises no alarm', async () => {
  const { cluster } = await contest(`{root: {queueOrder: priority}, queues: {a: {priority: 1}, b: {}},
    preemption: {grace: 0.5, queuePriorityWait: 1, deadZone: 100%}}`);
  expect(cluster.events('preemption.accepted')).toMatchObject([{ reason: 'queue-priority' }]);
  expect(cluster.events('container.ended')).toMatchObject([{ reason: 'preempted' }]);
  expect(await verify(cluster.database.commits)).toMatchObject({ ok: true });
});
