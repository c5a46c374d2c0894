import fc from 'fast-check';
import { type Configuration, type Event, builtInConfiguration } from '#contracts';
import { diffConfigurations } from '#core/queues/diff';
import type { Commit } from '#runtime/replica/ports';
import { VirtualCluster } from '../../../../test/simulator/virtual-cluster';
import { forge } from '../../../../test/support/forgery';
import { configurations } from '../../../../test/support/random-configurations';
import { runs } from '../../../../test/support/thoroughness';
import { withTrueVersions } from '../../../../test/support/true-versions';
import { Ledger } from '../grants/ledger';
import { verify } from '../verify';
import { changesBreach } from './config-changes';
import { PlacingAudit } from './placing-audit';

const yaml = (maxPriority: number, more = '') => `
maxPriority: ${maxPriority}
groups: {ops: [bob]}
mappings:
  - {appName: own, queue: root.labs.%user}
  - {appName: banned, reject: true}
  - {appName: exact, queue: root.labs.%user, create: false, otherwise: default}
  - {group: ops, queue: b}
workflowPriorities: [{workflow: billing, queue: root.a, priority: 9}]
queues:
  default: {}
  a: {defaultPriority: 2, maxLifetime: 1h}
  b: {priorityAcl: [{who: ['@ops'], max: 5, default: 3}]}
  labs: {autoCreate: {}}
${more}`;

let commits: Commit[];
beforeAll(async () => {
  const cluster = await VirtualCluster.start();
  const submit = (id: string, user: string, app = {}) =>
    cluster.call('app.submit', { id, open: true, ...app }, user);
  await cluster.configure(yaml(20));
  await submit('old', 'ann@corp', { name: 'own' });
  await submit('bills', 'ann', { queue: 'a', priority: 1, tags: ['WorkflowId:Billing'] });
  await submit('plain', 'ann', { queue: 'a' });
  await submit('greedy', 'ann', { queue: 'a', priority: 50 });
  await submit('mapped', 'bob');
  await submit('own', 'ann', { name: 'own' });
  await submit('fallen', 'cy', { name: 'exact' });
  await cluster.call('app.update', { id: 'plain', priority: 7 }, 'ann');
  await cluster.call('app.update', { id: 'mapped', queue: 'a' }, 'bob');
  await cluster.call('app.update', { id: 'greedy', queue: 'default' }, 'ann');
  await cluster.configure(yaml(30, '  c: {maxLifetime: 2h}'));
  commits = cluster.database.commits;
});

test('the true log passes', async () => {
  expect(await verify(commits)).toMatchObject({ ok: true });
});

const submitted = (app: string) => ({ type: 'app.submitted', app });
const updated = (app: string) => ({ type: 'app.updated', app });
const second = { type: 'config.applied', version: 2 };
const raised = { key: 'maxPriority', from: 20, to: 30 };
const added = { key: 'root.c', from: null, to: 'weight 1, max 100%, maxLifetime 2h' };

test.each<[string, object, object]>([
  ['give priority 9 (workflow on root.a), not 1', submitted('bills'), { priority: 1 }],
  ['give priority 2 (queue-default), not 3', submitted('plain'), { priority: 3 }],
  ['give priority 3 (acl-default), not 4', submitted('mapped'), { priority: 4 }],
  ['give priority 20 (asked, capped), not 50', submitted('greedy'), { priority: 50 }],
  ['"asked, capped", not "asked"', submitted('greedy'), { priorityRule: { rule: 'asked' } }],
  ['not "workflow on root"', submitted('bills'), { priorityRule: { rule: 'workflow', queue: 'root' } }],
  [
    'did not allow bob priority 6',
    submitted('mapped'),
    { askedPriority: 6, priority: 6, priorityRule: { rule: 'asked' } },
  ],
  ['the workflow billing, not none', submitted('bills'), { workflow: undefined }],
  ['the workflow none, not billing', submitted('bills'), { tags: [] }],
  ['the queue root.b, not root.default', submitted('mapped'), { queue: 'root.default' }],
  ['the queue root.a, not root.default', submitted('plain'), { queue: 'root.default' }],
  ['the queue root.default, not root.a', submitted('fallen'), { queue: 'root.a' }],
  ['give it no queue', submitted('mapped'), { name: 'banned' }],
  ['came from mapping 4', submitted('mapped'), { mapping: 0 }],
  ['came from no mapping', submitted('plain'), { mapping: 0 }],
  ['version 1 of the configuration was in force, not 0', submitted('plain'), { configVersion: 0 }],
  ['should be none', submitted('own'), { name: 'x', queue: 'root.default', mapping: undefined }],
  ['give priority 7, not 8', updated('plain'), { priority: 8 }],
  ['give priority 20, not 50', updated('plain'), { askedPriority: 50, priority: 50 }],
  ['give priority 3, not 9', updated('mapped'), { priority: 9 }],
  ['the queue root.a, not root.default', updated('mapped'), { queue: 'root.default' }],
  ['did not allow ann priority 20', updated('greedy'), { askedQueue: 'b', queue: 'root.b' }],
  ['in force, not 2', updated('plain'), { configVersion: 2 }],
  ['it follows version 1', second, { version: 3 }],
  ['leaves out maxPriority', second, { changes: [added] }],
  ['misstates maxPriority', second, { changes: [{ ...raised, to: 21 }, added] }],
  ['misstates root.c', second, { changes: [raised, { ...added, to: 'weight 1, max 100%' }] }],
  ['has admins, which did not', second, { changes: [raised, added, { key: 'admins', from: [], to: ['x'] }] }],
])('a forgery is found at its position: %s', async (words, like, change) => {
  const { seq, verdict, caughtBy } = await forge(commits, like, change);
  expect(verdict).toMatchObject({ error: { seq, message: expect.stringContaining(words) } });
  expect(caughtBy).toEqual(['placing']);
});

test('a queue is created by the user whose app needs it, and for no other event', async () => {
  const { seq, verdict } = await forge(commits, { type: 'queue.created' }, { by: 'eve' });
  expect(verdict).toMatchObject({ error: { seq: seq + 1, message: expect.stringContaining('by ann@corp') } });
  const unrelated = await forge(commits, submitted('own'), { type: 'history.retired', cause: 1 });
  expect(unrelated.verdict).toMatchObject({ error: { message: expect.stringContaining('for no app') } });
});

test("the first release's spelling of a name passes under its rules only", () => {
  const { root } = builtInConfiguration;
  const queues = ['ann@corp', 'ann_corp'].map((name) => ({ ...root.queues[0], name }));
  const config = { ...builtInConfiguration, mappings: [{ queue: '%user' }], root: { ...root, queues } };
  const app = {
    type: 'app.submitted',
    by: 'ann@corp',
    mapping: 0,
    priority: 0,
    priorityRule: { rule: 'queue-default' },
  };
  const passes = (version: number, queue: string) => {
    const audit = new PlacingAudit(new Ledger());
    const events = [
      { type: 'config.applied', config },
      { type: 'rules.changed', version },
      { ...app, queue },
    ];
    return (withTrueVersions(events) as Event[]).every((event) => !audit.take(event));
  };
  expect([1, 2].map((version) => passes(version, 'root.ann@corp'))).toEqual([true, true]);
  expect([1, 2].map((version) => passes(version, 'root.ann_corp'))).toEqual([true, false]);
});

test('the changes between any two configurations pass, and fail if one is left out', () => {
  const stored = <Value>(value: Value) => JSON.parse(JSON.stringify(value)) as Value;
  const property = fc.property(configurations, configurations, (one, other) => {
    const pairs: [Configuration, Configuration][] = [
      [builtInConfiguration, one],
      [one, other],
    ];
    for (const [before, after] of pairs) {
      const changes = stored(diffConfigurations(before, after));
      expect(changesBreach(stored(before), stored(after), changes)).toBeUndefined();
      if (changes.length > 0)
        expect(changesBreach(stored(before), stored(after), changes.slice(0, -1))).toBeDefined();
    }
  });
  fc.assert(property, { seed: 5, numRuns: runs(150), endOnFailure: true });
});
