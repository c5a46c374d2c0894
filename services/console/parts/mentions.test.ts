import { piecesOf } from './mentions';

const names = { app: ['train', 'sweep-7', 'was', 'ann'], user: ['ann', 'root'], node: ['n1', 'n2', 'train'] };

test.each([
  ['User ann submitted app train ("app sweep-7, version 3").', ['user ann', 'app train']],
  ["It was preempted on train for ann's app ann.", ['node train', 'user ann', 'app ann']],
  ['It got 2 containers on n1 and n2.', ['node n1', 'node n2']],
  ['The app was killed, so sweep-7 did not train in root.a.b.', ['app sweep-7', 'queue root.a.b']],
  ['User ann submitted app was, because of event 12.', ['user ann', 'app was', 'event 12']],
  [
    'Version 2 (position 9) last set the shares of root.a, when root changed root.a.capacity from 1 to 2.',
    ['version 2', 'event 9', 'version 2', 'user root'],
  ],
])('%s', (text, links) => {
  const pieces = piecesOf(text, names);
  expect(pieces.flatMap(({ kind, id }) => (kind ? `${kind} ${id}` : []))).toEqual(links);
  expect(pieces.map((piece) => piece.text).join('')).toBe(text);
});
