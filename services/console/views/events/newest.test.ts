import fc from 'fast-check';
import { newestUpTo } from './newest';

test('stepping back finds every match once, newest first, however small a page is', async () => {
  const bursts = fc.array(fc.tuple(fc.integer({ min: 1, max: 1e7 }), fc.integer({ min: 1, max: 400 })), {
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(bursts, fc.integer({ min: 1, max: 300 }), async (runs, pageSize) => {
      const all = runs.flatMap(([start, length]) => Array.from({ length }, (_, place) => start + place));
      const matches = [...new Set(all)].sort((a, b) => a - b);
      const search = async (from: number, to: number) => {
        const within = matches.filter((seq) => seq >= from && seq <= to);
        return { events: within.slice(0, pageSize), next: within.length > pageSize ? 'more' : undefined };
      };
      const found: number[] = [];
      for (let last = 2e7; last > 0;) {
        const { events, rest } = await newestUpTo(last, search);
        found.push(...events);
        last = rest;
      }
      expect(found).toEqual(matches.toReversed());
    }),
    { numRuns: 30 },
  );
});

test('a range ends the search, and a bound on calls leaves the rest for later', async () => {
  const asked: number[][] = [];
  const nothing = async (from: number, to: number) => (asked.push([from, to]), { events: [] });
  expect(await newestUpTo(1000, nothing, { first: 500 })).toEqual({ events: [], rest: 0 });
  expect(asked).toEqual([
    [801, 1000],
    [500, 800],
  ]);
  expect(await newestUpTo(9000, nothing, { widest: 1000, maxCalls: 3 })).toEqual({ events: [], rest: 6800 });
});
