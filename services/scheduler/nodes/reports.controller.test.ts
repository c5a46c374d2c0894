import type { Faults } from '#runtime/replica/faults';
import type { Logger, Store } from '#runtime/replica/ports';
import type { Replica } from '#runtime/replica/replica';
import { PayloadCache } from '../payloads/payload-cache';
import { PayloadExtractor } from '../payloads/payload-extractor';
import type { SchedulingLoop } from '../scheduling-loop';
import { ReportsController } from './reports.controller';

test('an order keeps its command when the same fetch overflows the cache', async () => {
  const extractor = new PayloadExtractor('secret', () => 'unnamed');
  const large = Array.from({ length: 40 }, (_, index) => ({
    command: [`${index}`],
    data: 'x'.repeat(2 ** 21),
  }));
  const stored = new Map(
    [{ command: ['small'] }, ...large].map((payload) => [
      extractor.key.hash('a', payload),
      JSON.stringify(payload),
    ]),
  );
  const start = [...stored.keys()].map((payload) => ({
    container: { id: payload, app: 'a' },
    payload,
    env: {},
  }));
  const replica = {
    write: () =>
      Promise.resolve({
        seq: 1,
        orders: { start, leases: [], warn: [], stop: [], stray: [], timedOut: [], graces: [], runtimes: [] },
      }),
  };
  const cache = new PayloadCache({ payloads: () => Promise.resolve(stored) } as unknown as Store, extractor);
  const controller = new ReportsController(
    replica as unknown as Replica,
    {} as SchedulingLoop,
    cache,
    {} as Faults,
    {} as Logger,
  );
  const answer = await controller.answer({ running: [], finished: [] }, 'n1');
  expect(answer.start).toMatchObject([{ command: ['small'] }]);
});
