import { byChange } from './journal';

it('gives the latest entry of each item that is not retired, and lets go of the rest', () => {
  const journal = byChange<{ changed: number; retired: boolean }>();
  const items = [];
  for (let seq = 1; seq < 2000; seq += 2) {
    const item = { changed: seq, retired: false };
    journal.add(seq, item);
    journal.append((item.changed = seq + 1), item);
    if (items.push(item) > 3) items.shift()!.retired = true;
  }
  expect([...journal.after(0)]).toEqual(items);
  expect([...journal.before(2000)]).toEqual([items[1], items[0]]);
  expect([journal.at(1998), journal.at(1997), journal.at(1994)]).toEqual([items[1], undefined, undefined]);
  expect(journal.lastSeq).toBe(2000);
  expect(journal.length).toBeLessThan(30);
});
