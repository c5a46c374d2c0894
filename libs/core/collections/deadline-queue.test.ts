import fc from 'fast-check';
import { DeadlineQueue } from './deadline-queue';

test('items fall due by time and then by rank, whatever was set, removed or looked at before', () => {
  const actions = fc.tuple(fc.constantFrom('set', 'set', 'remove', 'look', 'take'), fc.nat(15), fc.nat(3));
  const property = fc.property(fc.array(actions, { maxLength: 100, size: 'max' }), (all) => {
    const [queue, plain] = [new DeadlineQueue<number>(), new Map<number, number>()];
    for (const [action, item, atMs] of all) {
      const [first, firstAtMs = Infinity] = [...plain].sort((a, b) => a[1] - b[1] || a[0] - b[0])[0] ?? [];
      expect(queue.nextAtMs).toBe(firstAtMs);
      if (action === 'look') expect(queue.first).toBe(first);
      else if (action === 'take') {
        expect(queue.takeDue(atMs)).toBe(firstAtMs <= atMs ? first : undefined);
        if (firstAtMs <= atMs) plain.delete(first!);
      } else if (action === 'remove') {
        queue.remove(item);
        plain.delete(item);
      } else {
        queue.set(item, atMs, [item >> 2, item & 3]);
        plain.set(item, atMs);
      }
    }
  });
  fc.assert(property, { seed: 1 });
});
