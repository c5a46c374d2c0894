import fc from 'fast-check';
import { Heap } from './heap';

interface Item {
  id: number;
  key: number;
  heapIndex: number;
}

const compare = (a: Item, b: Item) => a.key - b.key || a.id - b.id;

it('agrees with a sorted list, whether items come and go in order or not', () => {
  const step = fc.record({
    does: fc.constantFrom('put', 'put', 'change', 'remove', 'take'),
    from: fc.nat(99),
    count: fc.nat(100),
    stride: fc.integer({ min: 1, max: 3 }),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
      const items = Array.from({ length: 100 }, (_, id) => ({ id, key: id >> 1, heapIndex: -1 }));
      const [heap, plain] = [new Heap<Item>((a, b) => compare(a, b) < 0), new Set<Item>()];
      for (const { does, from, count, stride } of steps) {
        for (let place = from; place < from + count; place += stride) {
          const item = (does === 'take' ? heap.first : undefined) ?? items[place % 100]!;
          if (does === 'change') item.key = (item.key * 31 + from) % 50;
          const stays = does === 'put' || does === 'change';
          heap[stays ? 'put' : 'remove'](item);
          plain[stays ? 'add' : 'delete'](item);
          if (heap.first !== [...plain].sort(compare)[0]) throw new Error(`Wrong first item after ${does}`);
        }
        expect([heap.size, ...[...heap.values()].sort(compare)]).toEqual([
          plain.size,
          ...[...plain].sort(compare),
        ]);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
