import { at } from '../scenarios/booking';
import { Scenario } from '../scenarios/scenario';

export const queues = (research: number): string => `
preemption: { grace: 2s }
queues: { research: { capacity: ${research}% }, serving: { capacity: ${100 - research}%, reservable: true } }`;

/** A log in which ann's sweep loses two GPUs to bob after a change of guarantees, and cy books and cancels. */
export async function auditedMonth(): Promise<Scenario> {
  const scenario = await Scenario.start(queues(75));
  const { cluster } = scenario;
  const tasks = (count: number) => [{ count, resources: { memory: 1024, gpu: 1 } }];
  await cluster.heartbeat('n1', { resources: { memory: 4096, vcores: 4, gpu: 4 } });
  await scenario.submit('sweep', { queue: 'research', tasks: tasks(4) });
  await cluster.advance(20_000);
  await cluster.configure(queues(50), { comment: '<script>alert("half")</script> \u202egnivres' });
  await scenario.submit('api', { queue: 'serving', tasks: tasks(2) }, 'bob');
  await cluster.advance(20_000);
  const stages = [{ resources: { memory: 1024 }, count: 1, duration: 60 }];
  const booking = { id: 'launch', queue: 'serving', arrival: at(600), deadline: at(700), stages };
  await cluster.call('reservation.create', booking, 'cy');
  const secrets = { tokenHash: '1'.repeat(64), passwordHash: `$2b$04$${'1'.repeat(53)}` };
  await cluster.call('credential.issue', { kind: 'user', name: 'di', ...secrets });
  await cluster.advance(20_000);
  await cluster.call('reservation.delete', { id: 'launch' }, 'cy');
  await cluster.call('credential.revoke', { kind: 'user', name: 'di' });
  return scenario;
}
