import { readingOf } from '../machine/gpu-use';
import { GpuMeter } from './gpu-meter';

type Load = number | undefined | { utilization: number; memoryUsed: number };

/** One reading every 5 s, with a load for each GPU. */
function after(readings: Load[][], areShared: boolean[] = []) {
  const meter = new GpuMeter(0);
  let atMs = 0;
  for (const all of readings) {
    const loads = all.map((load) => (typeof load === 'number' ? { utilization: load } : load));
    atMs += 5000;
    for (const laterMs of [0, 500]) meter.look({ atMs, loads }, areShared, atMs + laterMs);
  }
  return { ...meter.report('c', atMs + 500), meter, atMs };
}

const withMemory = (memoryUsed: number) => [{ utilization: 0, memoryUsed }];

test.each<[string, Load[][], object]>([
  ['zeros are idle', [[0], [0], [0]], { measured: 10, used: 0, idle: 10, unread: undefined }],
  [
    'use is the mean over time and GPUs',
    [
      [100, 0],
      [100, 0],
      [0, 0],
    ],
    { measured: 10, used: 3.75, idle: 0 },
  ],
  ['one burst begins the count again', [[0], [0], [1], [0], [0]], { measured: 20, idle: 5 }],
  ['a change of memory does too', [1, 1, 1, 2, 2].map(withMemory), { measured: 20, idle: 5 }],
  [
    'what cannot be read is neither',
    [[undefined], [undefined], [undefined]],
    { measured: 0, idle: 0, unread: true },
  ],
  [
    'nor is a job with one such GPU',
    [
      [0, undefined],
      [0, undefined],
      [0, undefined],
    ],
    { measured: 0, idle: 0 },
  ],
  [
    'the time around one missed reading does not count',
    [[0], [0], [undefined], [0], [0]],
    { measured: 10, idle: 10 },
  ],
  ['two may hide use', [[0], [0], [undefined], [undefined], [0], [0]], { measured: 10, idle: 5 }],
  [
    'use beside a missed reading is use',
    [
      [0, 0],
      [0, 0],
      [undefined, 5],
    ],
    { idle: 0 },
  ],
])('%s', (_, readings, expected) => expect(after(readings)).toMatchObject(expected));

test('of a shared GPU only zeros are known to be true of this job', () => {
  expect(after([[0], [0], [60], [60]], [true])).toMatchObject({
    measured: 5,
    used: 0,
    idle: 0,
    unread: true,
  });
});

test('nothing counts while nvidia-smi hangs, or across a time in which the agent was held up', () => {
  const { meter, atMs } = after([[0], [0]]);
  const zero = (ms: number) => ({ atMs: ms, loads: [{ utilization: 0 }] });
  for (let ms = atMs; ms <= atMs + 30_000; ms += 500) meter.look(zero(atMs), [], ms);
  expect(meter.report('c', atMs + 30_000)).toMatchObject({ measured: 5, idle: 5 });
  expect(meter.report('c', 100_000)).toMatchObject({ idle: 0, unread: true });
  meter.look(zero(40_000), [], 100_000);
  for (const ms of [101_000, 106_000]) meter.look(zero(ms), [], ms);
  expect(meter.report('c', 106_000)).toMatchObject({ measured: 10, idle: 5 });
});

test('a zero from a failed GPU, a divided one or one that is known only by number is no reading', () => {
  const boards = [{}, { fault: 'GPU is lost' }, { isMig: true }].map((more, index) => ({
    ...{ uuid: `GPU-${index}`, index, utilization: 0 },
    ...more,
  }));
  const granted = [
    ...boards,
    { uuid: 'MIG-1', index: 0, slice: { board: 'GPU-0' } },
    { index: 0, assumed: '0' },
    undefined,
  ];
  const { loads } = readingOf({ atMs: 0, boards, processes: [] }, granted);
  expect(loads.map((load) => load?.utilization)).toEqual([0, ...Array<undefined>(5)]);
});
