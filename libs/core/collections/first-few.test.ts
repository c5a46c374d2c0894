import fc from 'fast-check';
import { FirstFew } from './first-few';

test('it picks what a whole sort puts first', () => {
  const ascending = (a: number, b: number) => a - b;
  const property = fc.property(
    fc.array(fc.nat(50), { maxLength: 80, size: 'max' }),
    fc.integer({ min: 1, max: 9 }),
    (items, limit) => {
      const first = new FirstFew(limit, ascending);
      for (const item of items) first.offer(item);
      expect(first.inOrder()).toEqual(items.toSorted(ascending).slice(0, limit));
    },
  );
  fc.assert(property, { seed: 1 });
});
