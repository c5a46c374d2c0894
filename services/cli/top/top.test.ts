import type { Client } from '#client';
import { Refusal } from '#contracts/wire';
import { frame } from './frame';
import { takeSample } from './sample';

const each = { vcores: 4, memory: 2048, gpu: 1 };
const times = (count: number) => ({ vcores: 4 * count, memory: 2048 * count, gpu: count });
const usage = { used: times(1), pending: {}, guaranteed: times(2), max: times(4) };

/** Answers as a cluster whose user has apps of these sizes, and records the calls. */
function cluster(sizes: number[], { name = 'sweep', measures = true } = {}) {
  const calls: string[] = [];
  const apps = sizes.map((running, index) => ({
    id: `a${index}`,
    name,
    running,
    pending: 0,
    used: times(running),
    queue: 'root.q49',
    submittedAt: new Date().toISOString(),
  }));
  const queues = Array.from({ length: 50 }, (_, index) => ({
    ...usage,
    path: `root.q${index}`,
    leaf: true,
    state: 'running',
    apps: 1,
    partitions: { a100: usage },
  }));
  const answers: Record<string, (body: any) => object> = {
    'cluster.get': () => ({ total: times(40_000), used: times(10_000) }),
    'queue.list': () => ({ queues }),
    'app.list': ({ state, limit }) =>
      state === 'running'
        ? { apps: apps.slice(0, limit), next: apps.length > limit ? 'more' : undefined }
        : { apps: [] },
    'container.list': ({ app, limit }) => ({
      containers: Array(Math.min(limit, sizes[Number(app.slice(1))]!)).fill({ id: 'c', resources: each }),
    }),
    'container.stats': () => {
      if (!measures) throw new Refusal('unavailable', 'The node is silent.');
      return { usage: { vcores: 1, memory: 512, gpuUtilization: 35 } };
    },
  };
  const call = (name: string, body: object) =>
    Promise.resolve(calls.push(name)).then(() => answers[name]!(body));
  return { calls, sample: () => takeSample({ user: 'ann', call } as unknown as Client) };
}

test.each([[[10_000]], [Array(10_000).fill(1)], [Array(100).fill(100)]])(
  '10,000 containers cost at most 64 calls (%#)',
  async (sizes) => {
    const { calls, sample } = cluster(sizes);
    await sample();
    expect(calls).toContain('container.stats');
    expect(calls.length).toBeLessThanOrEqual(64);
  },
);

test('use stands beside what was asked, and is marked where it is scaled up', async () => {
  const text = frame(await cluster([2, 100]).sample(), '').join('\n');
  expect(text).toMatch(/\na0 +2 +0 +2\/8 +1\/4 GiB +35% of 2 /);
  expect(text).toMatch(/\na1 +100 +0 +~100\/400 +~50\/200 GiB +~35% of 100 /);
  expect(text).toMatch(/\ngpu in a100 .* 1\/4, 3 free/);
  expect(text).toMatch(/\nQUEUE .*\nroot\.q49 /);
});

test('what is not measured is not shown as zero', async () => {
  const text = frame(await cluster([2], { measures: false }).sample(), '').join('\n');
  expect(text).toMatch(/\?\/8 +\?\/4 GiB +\? of 2/);
});

test('a frame fits any window, and holds no control character', async () => {
  const name = `\x1b[2J\n${'訓'.repeat(40)}`;
  const sample = await cluster(Array(200).fill(1), { name }).sample();
  for (const [rows, columns] of [
    [1, 1],
    [3, 2],
    [10, 30],
    [24, 80],
    [50, 120],
  ] as const) {
    const lines = frame(sample, name, { rows, columns });
    expect(lines.length).toBeLessThanOrEqual(rows);
    expect(Math.max(...lines.map((line) => line.replaceAll('訓', '..').length))).toBeLessThanOrEqual(columns);
    expect(lines.join('')).not.toMatch(/\p{Cc}/u);
    if (rows >= 24) expect(lines.at(-1)).toMatch(/^… and over \d+ more$/);
  }
});
