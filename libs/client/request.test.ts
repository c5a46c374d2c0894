import { waitMsOf } from './request';

test.each([
  [undefined, 0],
  [1.5, 1500],
  ['2m', 120_000],
  ['500ms', 500],
  ['soon', 0],
  ['1h', 0],
  [-1, 0],
])('a wait of %j allows the reply %d ms more', async (wait, allowedMs) => {
  expect(await waitMsOf({ wait })).toBe(allowedMs);
});
