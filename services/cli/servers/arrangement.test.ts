import { serviceNames } from '#contracts/wire';
import { arrange, arrangementNames } from './arrangement';

const machine = (cores: number, gib: number) => ({ cores, memoryBytes: gib * 2 ** 30 });

test.each([
  [1, 1, ['services']],
  [3, 64, ['services']],
  [64, 3.9, ['services']],
  [4, 4, ['services', 'audit', 'gateway']],
  [128, 1024, ['services', 'audit', 'gateway']],
])('%d cores and %d GiB get the processes %j', (cores, gib, names) => {
  expect(Object.keys(arrange(undefined, machine(cores, gib)).processes)).toEqual(names);
});

test.each(arrangementNames)('%s runs every service once, on any machine', (name) => {
  const all = [...serviceNames, 'gateway'];
  const { processes } = arrange(name, machine(1, 1));
  const served = Object.values(processes).flatMap((names) => (names[0] === 'all' ? all : names));
  expect(served.sort()).toEqual(all.sort());
  expect(arrange(name, machine(64, 64)).processes).toEqual(processes);
});

test('separate services have logs under their own names', () => {
  expect(arrange('separate').processes).toMatchObject({ scheduler: ['scheduler'], gateway: ['gateway'] });
});

test('a choice that was not asked for comes with its reason', () => {
  expect(arrange(undefined, machine(2, 8)).summary).toBe(
    'The services run in one process, which suits 2 cores and 8.0 GiB; --processes changes that.',
  );
});
