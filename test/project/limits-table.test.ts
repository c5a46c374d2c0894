import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '#contracts/wire';

const units: Record<string, number> = {
  KiB: 2 ** 10,
  MiB: 2 ** 20,
  GiB: 2 ** 30,
  minutes: 60,
  days: 86_400,
  years: 366 * 86_400,
};

function numbersIn(cell: string): number[] {
  return [...cell.matchAll(/(\d[\d,]*(?:\.\d+)?(?:e-?\d+)?)(?:\^(\d+))?(?: (\w+))?/g)].map(
    ([, digits, power = 1, unit = '']) =>
      Number(digits!.replaceAll(',', '')) ** Number(power) * (units[unit] ?? 1),
  );
}

test('docs/reference/limits.md gives each limit once, with its value', () => {
  const rows = readFileSync(join(__dirname, '../../docs/reference/limits.md'), 'utf8').matchAll(
    /^\|.+\|(.+)\|(.*`.*)\|$/gm,
  );
  const documented = [...rows].flatMap(([, values, names]) =>
    names!.match(/\w+/g)!.map((name, place) => `${name} ${numbersIn(values!)[place]}`),
  );
  expect(documented.sort()).toEqual(
    Object.entries(limits)
      .map(([name, value]) => `${name} ${value}`)
      .sort(),
  );
});
