// An export and a backup as format 2 stores them, which every later version must read the same way.
// scripts/write-format-samples.mjs made them, and says how to cover a new event.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readExport } from '#audit/verify/export-file';
import { verify } from '#audit/verify/verify';
import type { Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { listApps } from '#core/views/apps';
import { listContainers } from '#core/views/containers';
import { listNodes } from '#core/views/node-list';
import { logFormat } from '#runtime/postgres/format';
import { foldCommit } from '#runtime/replica/follower';
import { allot } from '../support/allot-process';
import { DatabaseRig } from '../support/database-rig';
import { fieldsByType } from '../support/event-fields';
import { scratchFolder } from '../support/scratch-home';

const sample = join(__dirname, 'format-2.jsonl');
const everything = { limit: 100 };
const state = new Cluster();
const events: Event[] = [];

beforeAll(async () => {
  for await (const commit of readExport(sample)) events.push(...foldCommit(state, commit));
});

const containersOf = (app: string) => listContainers(state, { ...everything, app }).containers;

test('the whole sample verifies', async () => {
  const run = await allot(['audit', 'verify', '--file', sample, '--json']);
  expect(run.json()).toMatchObject({ ok: true, seq: events.length });
});

test('each type of event is in a sample', () => {
  const earlier = readFileSync(join(__dirname, 'format-1.jsonl'), 'utf8').trim().split('\n');
  const sampled = [...earlier.flatMap((line): Event[] => JSON.parse(JSON.parse(line).events)), ...events];
  expect([...fieldsByType().keys()].filter((name) => !sampled.some(({ type }) => type === name))).toEqual([]);
});

test('it gives nodes that are lost, paused and silent', () => {
  expect(state.config.agentExpiry).toBe(20);
  expect(listNodes(state, everything).nodes.filter(({ id }) => /^gpu-[123]$/.test(id))).toMatchObject([
    {
      id: 'gpu-1',
      state: 'lost',
      features: ['cwd', 'output', 'stats', 'stdin', 'terminal', 'exec'],
      enforces: { memory: 'cgroup' },
    },
    { id: 'gpu-2', state: 'running', accepting: false, problem: 'Its health check fails.', runsFor: ['ann'] },
    { id: 'gpu-3', state: 'silent', accepting: true, runsFor: [] },
  ]);
});

test('it gives a sweep that went on after a trial ran out of memory, and what each used', () => {
  expect(state.apps.get('sweep')).toMatchObject({
    state: 'failed',
    tasks: [{ done: 1, failed: 1, record: { keepGoing: true, features: ['cwd', 'output'] } }],
  });
  expect(containersOf('sweep')).toMatchObject([
    { reason: 'out-of-memory', usage: { peakMemory: 600, cpuSeconds: 1.5 } },
    { exitCode: 0, usage: { peakMemory: 300, cpuSeconds: 2, gpuUtilization: 80, peakGpuMemory: 1024 } },
  ]);
});

test('it gives the deaths of nodes under a job, and a retry in its pause', () => {
  expect([...state.apps.get('unlucky')!.containers.after(0)].at(-1)).toMatchObject({
    attempt: 3,
    setbacks: { deaths: 2 },
  });
  const flaky = listApps(state, everything).apps.find(({ id }) => id === 'flaky');
  expect(flaky).toMatchObject({ state: 'running', running: 0, pending: 0, delayed: 1 });
  expect(containersOf('flaky')).toHaveLength(3);
});

test('the backup restores, with its payloads', async () => {
  const rig = await DatabaseRig.empty();
  const run = await allot(['restore', join(__dirname, 'backup-2.jsonl'), '--json'], {
    ALLOT_DATABASE_URL: rig.url,
  });
  expect(run.json()).toMatchObject({ ok: true, seq: events.length + 1 });
  expect(
    await rig.sql(`SELECT body::json FROM allot.payloads WHERE app IN ('sweep', 'unlucky') ORDER BY app`),
  ).toEqual([
    { body: { command: ['work'], cwd: '/data', output: '%i.log' } },
    { body: { command: ['work'], caller: { cwd: '/home/ann', env: { PATH: '/home/ann/bin' } } } },
  ]);
});

test('the script that writes samples still runs', async () => {
  const folder = scratchFolder();
  const script = join(__dirname, '../../scripts/write-format-samples.mjs');
  expect(spawnSync(process.execPath, [script, folder], { encoding: 'utf8' })).toMatchObject({
    status: 0,
    stderr: '',
  });
  expect(await verify(readExport(join(folder, `format-${logFormat}.jsonl`)))).toMatchObject({ ok: true });
  rmSync(folder, { recursive: true });
});
