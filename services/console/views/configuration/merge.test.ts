import { merge } from './merge';

const text = (letters: string) => `${[...letters].join('\n')}\n`;

test.each([
  ['neighbouring lines', 'Abc', 'aBc', 'ABc'],
  ['a comment above a changed line', 'a#bc', 'aBc', 'a#Bc'],
  ['a removal and an addition', 'bc', 'abcd', 'bcd'],
  ['the same edit twice', 'aBc#', 'aBc', 'aBc#'],
  ['one line changed in two ways', 'aXc', 'aYc', undefined],
  ['a changed line that was removed', 'aXc', 'a', undefined],
  ['two additions at one place', 'abcX', 'abcY', undefined],
  ['an addition within removed lines', 'abXc', 'a', undefined],
])('merging %s', (_, mine, theirs, expected) => {
  expect(merge(text('abc'), text(mine), text(theirs))).toBe(expected && text(expected));
  expect(merge(text('abc'), text(theirs), text(mine))).toBe(expected && text(expected));
});
