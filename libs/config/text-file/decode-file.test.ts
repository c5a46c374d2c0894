import { translate } from '../translate';
import { decodeFile } from './decode-file';

const text = '# 队列 é\nqueues: {a: {}}\n';

it.each([
  ['UTF-8', Buffer.from(text)],
  ['UTF-8 with a byte order mark', Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE', Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('decodes %s', (_encoding, bytes) => {
  expect(decodeFile(new Uint8Array(bytes))).toBe(text);
});

it('lets a configuration in Windows-1252 have accents in a comment, but not in a value', () => {
  const read = (yaml: string) => translate([{ name: 'f', text: decodeFile(Buffer.from(yaml, 'latin1')) }]);
  expect(read('# café\nmaxPriority: 7').config.maxPriority).toBe(7);
  expect(() => read('maxPriority: 7\nworkflowTagPrefix: café')).toThrow(/^f:2: .*not in UTF-8/);
});
