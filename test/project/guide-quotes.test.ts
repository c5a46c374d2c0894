import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const examples = join(__dirname, '../../examples');
const guide = readFileSync(join(__dirname, '../../docs/guides/integrating.md'), 'utf8');
const linksIn = (text: string) =>
  [...text.matchAll(/\]\(\.\.\/\.\.\/examples\/(.+?)\)/g)].map(([, path]) => path!);

test("each piece of code in the integrators' guide is in the example that is linked last before it", () => {
  const quotes = [...guide.matchAll(/^```(?:js|ts|python)\n(.*?)^```/gms)];
  expect(quotes.length).toBeGreaterThanOrEqual(9);
  for (const { 1: quote, index } of quotes) {
    const source = readFileSync(join(examples, linksIn(guide.slice(0, index)).at(-1)!), 'utf8');
    const start = source.indexOf(`${quote!.split('\n')[0]}\n`);
    const indent = source.slice(source.lastIndexOf('\n', start) + 1, start);
    expect(source).toContain(quote!.replace(/^(?=.)/gm, indent));
  }
});

test('the guide links every example that talks to a cluster', () => {
  const programs = readdirSync(examples, { recursive: true, encoding: 'utf8' }).filter(
    (path) => /\.(mjs|ts|py)$/.test(path) && path !== 'verify_log.py' && !path.startsWith('recipes/'),
  );
  expect([...new Set(linksIn(guide))].sort()).toEqual(programs.sort());
});
