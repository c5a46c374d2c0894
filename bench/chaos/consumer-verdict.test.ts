import { consumerViolations } from './consumer-verdict';

const log = [
  { seq: 1, type: 'node.registered', app: null, user: null },
  { seq: 2, type: 'app.submitted', app: 'a', user: 'ann' },
  { seq: 3, type: 'app.submitted', app: 'b', user: 'bo' },
  { seq: 4, type: 'app.ended', app: 'a', user: null },
];
const judge = (seen: number[]) => consumerViolations({ user: 'ann', log, seen, kills: 1 });

test('a kill explains one repeat', () => {
  expect(judge([1, 2, 2, 4])).toEqual([]);
});

test.each<[number[], RegExp]>([
  [[1, 2], /missed app.ended at 4/],
  [[2, 4], /missed node.registered at 1/],
  [[1, 2, 3, 4], /at 3, which is not its user's/],
  [[1, 4, 2], /got 2 after 4/],
  [[1, 1, 2, 2, 4], /2 events again/],
])('%j is a violation', (seen, violation) => {
  expect(judge(seen)).toEqual([expect.stringMatching(violation)]);
});
