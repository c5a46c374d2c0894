import fc from 'fast-check';
import { History } from '#audit/history/history';
import { answer } from '#audit/history/questions/answer';
import { ExportHistory } from '#audit/offline/export-history';
import { KeyedFile } from '#audit/offline/keyed-file';
import { type AuditCall, calls, parse, pastCalls } from '#contracts';
import { Refusal } from '#contracts/wire';
import { timeOf } from '#core/views/page';
import { endOf, genesis, hashOf } from '#runtime/replica/chain';
import type { Commit } from '#runtime/replica/ports';
import { MemoryDatabase } from '../simulator/ports/memory-database';
import { VirtualClock } from '../simulator/ports/virtual-clock';
import { perform, randomSteps } from '../simulator/random-steps';
import { VirtualCluster } from '../simulator/virtual-cluster';
import { silent } from '../support/log-samples';
import { runs } from '../support/thoroughness';

type Question = [AuditCall, object];

const outcomeOf = (reply: Promise<object>) =>
  reply.then(
    (value) => JSON.parse(JSON.stringify(value)) as object,
    (error: unknown) => {
      if (error instanceof Refusal) return error.toReply();
      throw error;
    },
  );

function questionsAbout(cluster: VirtualCluster): Question[] {
  const { commits } = cluster.database;
  const apps = cluster.events('app.submitted').map(({ app }) => app);
  const moments = [1, 0.3, 0.6].flatMap((part) => {
    const { lastSeq, atMs } = commits[Math.ceil(part * commits.length) - 1]!;
    return [lastSeq, timeOf(atMs)];
  });
  const subjects = [
    ...apps.map((app) => ({ app })),
    ...cluster.events('reservation.created').map(({ reservation }) => ({ reservation })),
    ...cluster
      .events('app.submitted')
      .slice(0, 2)
      .map(({ queue }) => ({ queue })),
  ];
  const containers = cluster
    .events('container.granted')
    .slice(0, 3)
    .map(({ container }) => ({ container }));
  const reads = pastCalls.flatMap((call) =>
    call === 'app.get' || call === 'app.why'
      ? apps.map((id) => ({ call, with: { id } }))
      : { call, with: call === 'cluster.get' ? { digest: true } : {} },
  );
  const asking = (call: AuditCall, bodies: object[]) => bodies.map((body): Question => [call, body]);
  const periods = [{}, ...moments.flatMap((moment) => [{ from: moment }, { to: moment }])];
  return [
    ...asking('audit.log', [...subjects, ...periods, { node: 'n1' }, { limit: 3, cursor: '2' }]),
    ...asking('audit.explain', [...subjects, ...containers, { version: 1 }, { name: 'nothing' }]),
    ...asking('audit.usage', [...periods, { by: 'user', limit: 1 }, { by: 'workflow' }]),
    ...asking(
      'audit.query',
      moments.flatMap((at) => reads.map((read) => ({ at, ...read }))),
    ),
  ];
}

test('an export answers as the service did at the time of its last commit', async () => {
  let archived = 0;
  const property = fc.asyncProperty(randomSteps, async (steps) => {
    const cluster = await VirtualCluster.start();
    await perform(cluster, steps);
    await cluster.advance(1);
    await cluster.heartbeat('last', { resources: { memory: 1, vcores: 1 } });
    archived += cluster.events('app.submitted').length - (await cluster.call('app.list')).apps.length;
    const exported = await ExportHistory.open(cluster.database.commits);
    for (const question of questionsAbout(cluster))
      expect([question, await outcomeOf(exported.ask(...question))]).toEqual([
        question,
        await outcomeOf(cluster.send(...question)),
      ]);
    exported.close();
  });
  await fc.assert(property, { seed: 3, numRuns: runs(10), endOnFailure: true });
  expect(archived).toBeGreaterThan(0);
});

function chained(rows: { atMs: number; events: object[] }[]): Commit[] {
  let end = genesis;
  return rows.map(({ atMs, events }) => {
    const row = {
      firstSeq: end.seq + 1,
      lastSeq: end.seq + events.length,
      atMs,
      writer: 'scheduler' as const,
      events: JSON.stringify(events),
    };
    const commit = { ...row, hash: hashOf(end.hash, row) };
    end = endOf(commit);
    return commit;
  });
}

const registration = (node: string) => {
  const description = { resources: { vcores: 1 }, capacity: { vcores: 1 }, healthy: true, agent: false };
  return { type: 'node.registered', by: node, node, description };
};

test('so does one with several pages, index rows and snapshots, whose time goes back', async () => {
  const padding = Array<object>(99).fill({ type: 'history.retired', cause: 0 });
  const commits = chained(
    Array.from({ length: 2500 }, (_, place) => ({
      atMs: place < 2200 ? place : place - 500,
      events: place % 100 === 0 ? [registration(`n${place}`), ...padding] : padding,
    })),
  );
  const database = new MemoryDatabase(new VirtualClock());
  database.commits.push(...commits);
  const service = new History({
    log: database.log(),
    store: database.store(),
    catalog: database.catalog(),
    logger: silent,
  });
  const exported = await ExportHistory.open(commits);
  const questions: Question[] = [
    ['audit.log', { type: 'node.registered' }],
    ['audit.log', { type: 'node.registered', from: 150_000 }],
    ...[timeOf(1850), 150_000, 500].map((at): Question => ['audit.query', { at, call: 'node.list' }]),
  ];
  const answers = await Promise.all(questions.map((question) => exported.ask(...question)));
  for (const [place, [call, body]] of questions.entries())
    expect(answers[place]).toEqual(await answer(service, call, parse(calls[call].body, body), 'admin'));
  exported.close();
});

test('usage stops at the end of the export, and a moment past it is named', async () => {
  const cluster = await VirtualCluster.start();
  await cluster.heartbeat('n1', { resources: { memory: 1024, vcores: 1 } });
  await cluster.call('app.submit', { id: 'job', tasks: [{ count: 1, resources: { vcores: 1 } }] });
  await cluster.advance(3600);
  await cluster.call('app.submit', { id: 'later', tasks: [{ count: 1 }] });
  const exported = await ExportHistory.open(cluster.database.commits);
  const { seq, at } = exported.end;
  const after = timeOf(Date.parse(at) + 3_600_000);
  const ends = `the export ends at position ${seq}, ${at}, before ${after}`;

  const usage = await exported.ask('audit.usage', { to: after });
  expect(usage).toMatchObject({ to: at, warnings: [expect.stringContaining(`to: ${ends}`)] });
  expect(usage.rows[0]!.hours.vcores).toBeCloseTo(0.001, 6);
  await expect(exported.ask('audit.usage', { from: after })).rejects.toThrow(`from: ${ends}`);
  await expect(exported.ask('audit.query', { at: after, call: 'app.list' })).rejects.toThrow(`at: ${ends}`);
  exported.close();
});

test('a well hashed export that cannot be replayed is refused', async () => {
  const commits = chained([{ atMs: 1, events: [{ type: 'node.registered' }] }]);
  await expect(ExportHistory.open(commits)).rejects.toThrow('The export cannot be replayed');
});

test('keys that share a bucket keep their own values', () => {
  const file = new KeyedFile(1);
  for (const [seq, key] of ['a', 'b', 'ab', 'a'].entries()) file.add(key, seq, Buffer.from(`${key}${seq}`));
  expect([...file.recordsOf('a')].map((record) => record.value().toString())).toEqual(['a3', 'a0']);
  expect([file.textOf('b'), file.textOf('c')]).toEqual(['b1', undefined]);
  file.close();
});
