import type { ContainerView } from '#contracts';
import { FailedIndexes } from './failed-indexes';

test('an index is named if its last attempt failed', () => {
  const failed = new FailedIndexes();
  const end = (index: number, how: object) =>
    failed.take({ task: 'main', index, reason: 'exited', ...how } as ContainerView);
  for (const index of [17, 2, 3, 4, 5, 9]) end(index, { exitCode: 1 });
  end(5, { exitCode: 0 });
  end(6, { reason: 'preempted', exitCode: 143 });
  end(9, { reason: 'out-of-memory' });
  expect(failed.lines('sweep')).toEqual([
    '5 indexes of task "main" failed: 2-4, 9, 17. See "allot logs sweep --index 2".',
  ]);
  end(2, { task: 'other', exitCode: 0 });
  expect(failed.lines('sweep')[0]).toContain('"allot logs sweep --task main --index 2"');
});
