import { YoungCollector } from './young-collector';

test.each([
  ['a light load', 5, 2, 20],
  ['a burst of small commits', 50, 2, 0],
  ['a burst of large commits', 5000, 100, 0],
  ['a burst on a busy machine', 500, 1000, 0],
])('the collections in a thousand commits of %s', (_, events, gapMs, expected) => {
  const collect = jest.fn();
  const collector = new YoungCollector(collect);
  for (let commit = 1; commit <= 1000; commit++) collector.count(events, commit * gapMs);
  expect(collect).toHaveBeenCalledTimes(expected);
});
