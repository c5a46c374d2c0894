import { History } from '#audit/history/history';
import { answer, answerAsIndexed } from '#audit/history/questions/answer';
import { Scenario, task } from './scenario';

test('a question that is cut short leaves the history sound, and another copy answers it without indexing', async () => {
  const scenario = await Scenario.start('{}', 10);
  await scenario.submit('job', { tasks: [task(4)] });
  await scenario.cluster.advance(3600);
  const { database } = scenario.cluster;
  const logger = { info: () => {}, warn: jest.fn(), error: jest.fn() };
  const open = () =>
    new History({ log: database.log(), store: database.store(), catalog: database.catalog(), logger });
  const [quick, slow, body] = [open(), open(), { by: 'user' } as const];

  // Whoever indexes the events can tell their usage without a replay.
  await open().catchUp();
  quick.checkTime = () => {
    throw new Error('Its turn is over');
  };
  await expect(answer(quick, 'audit.usage', body, 'admin')).rejects.toThrow('turn is over');
  expect((await answer(quick, 'audit.log', { limit: 1 }, 'admin')).events).toHaveLength(1);

  await slow.followIndex();
  const reply = await answerAsIndexed(slow, 'audit.usage', body, 'admin');
  expect(reply.rows).toMatchObject([{ name: 'ann', hours: { memory: 0.004 } }]);
  quick.checkTime = () => {};
  expect(await answer(quick, 'audit.usage', body, 'admin')).toEqual(reply);
  expect(logger.warn).not.toHaveBeenCalled();
});
