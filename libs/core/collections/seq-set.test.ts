import fc from 'fast-check';
import { SeqSet } from './seq-set';

const itemsOf = (count: number) => Array.from({ length: count }, (_, seq) => ({ seq }));

it('agrees with a sorted Set, whatever order items come and go in', () => {
  const items = itemsOf(300);
  const run = fc.record({ adds: fc.boolean(), from: fc.nat(299), count: fc.nat(300), step: fc.nat(2) });
  fc.assert(
    fc.property(fc.array(run, { maxLength: 12 }), (runs) => {
      const [set, plain] = [new SeqSet<{ seq: number }>(), new Set<{ seq: number }>()];
      for (const { adds, from, count, step } of runs) {
        for (const item of items.slice(from, from + count).filter(({ seq }) => seq % (step + 1) === 0))
          for (const one of [set, plain]) one[adds ? 'add' : 'delete'](item);
        const expected = items.filter((item) => plain.has(item)).map(({ seq }) => seq);
        expect([...set].map(({ seq }) => seq).join()).toBe(expected.join());
        expect(items.every((item) => set.has(item) === plain.has(item))).toBe(true);
        expect(set.size).toBe(plain.size);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

it('skips the items that leave during an iteration, and no others', () => {
  const [items, set] = [itemsOf(999), new SeqSet<{ seq: number }>()];
  for (const item of items) set.add(item);
  const seen = [];
  for (const item of set) {
    seen.push(item);
    for (const gone of items.slice(item.seq, item.seq + 3)) set.delete(gone);
  }
  expect(seen).toEqual(items.filter(({ seq }) => seq % 3 === 0));
  expect(set.size).toBe(0);
});
