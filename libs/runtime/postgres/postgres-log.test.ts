import { endOf, genesis } from '#runtime/replica/chain';
import { DatabaseRig } from '../../../test/support/database-rig';
import { append, batchOf, chainAfter, commitAfter } from '../../../test/support/log-samples';
import { pageBytes } from './commit-rows';

const first = commitAfter(genesis);

let rig: DatabaseRig;
beforeEach(async () => (rig = await DatabaseRig.migrated()));
afterEach(() => rig.close());

test('a tail ends with the commit that reaches the bound in bytes, however large that is', async () => {
  const huge = commitAfter(genesis, [{ text: 'x'.repeat(2 * pageBytes) }]);
  const large = chainAfter(endOf(huge), 4, [{ text: 'x'.repeat(pageBytes / 2) }]);
  const log = rig.log();
  await append(log, genesis, { commits: [huge, ...large] });
  const tails = [await log.read(genesis), await log.read(endOf(huge))];
  expect(tails.map(({ commits }) => commits.map(({ lastSeq }) => lastSeq))).toEqual([[1], [2, 3]]);
  expect(tails.map(({ more }) => more)).toEqual([true, true]);
});

test('a writer ends a frozen holder of the lock, whose commit then fails', async () => {
  const frozen = rig.log();
  await frozen.lock(genesis);
  await append(rig.log(), genesis, { commits: [first] });
  await expect(frozen.commit(batchOf({ commits: [commitAfter(endOf(first))] }))).rejects.toThrow('Postgres');
  expect((await frozen.lock(genesis)).commits).toEqual([first]);
});

test('a holder that freezes after a commit with which it kept the lock is ended too', async () => {
  const frozen = rig.log();
  await frozen.lock(genesis);
  await frozen.commitKeepingLock(batchOf({ commits: [first] }));
  expect((await rig.log().lock(genesis)).commits).toEqual([first]);
  await expect(frozen.commit(batchOf({ commits: [commitAfter(endOf(first))] }))).rejects.toThrow('Postgres');
});

test('a holder whose session was ended learns of it when it unlocks', async () => {
  const log = rig.log();
  await log.lock(genesis);
  await rig.endSessions('log');
  expect(await log.unlock()).toBe(false);
});

test('a connection that broke while idle is replaced, but never one that held the lock', async () => {
  const log = rig.log();
  await log.read(genesis);
  await rig.endSessions('log');
  await log.lock(genesis);
  await rig.endSessions('log');
  await expect(log.archivedApps(['a'])).rejects.toThrow('Postgres');
  await expect(log.commit(batchOf({ commits: [first] }))).rejects.toThrow("needs the log's lock");
  expect((await log.read(genesis)).commits).toEqual([]);
});

test('a silent server gives a failure, and is used again once it answers', async () => {
  const relay = await rig.relay();
  const log = rig.log(relay.url, 3000);
  await log.read(genesis);
  relay.freeze();
  await expect(log.read(genesis)).rejects.toThrow('did not answer within 3 s');
  relay.thaw();
  expect((await log.read(genesis)).onChain).toBe(true);
});

test.each([
  ['off', 'on'],
  ['local', 'on'],
  ['remote_apply', 'remote_apply'],
])('where synchronous_commit is %s, a commit is made with %s and at READ COMMITTED', async (given, used) => {
  const database = new URL(rig.url).pathname.slice(1);
  await rig.sql(`
    ALTER DATABASE ${database} SET synchronous_commit = ${given};
    ALTER DATABASE ${database} SET default_transaction_isolation = serializable;
    ALTER TABLE allot.commits
      ADD durability text DEFAULT current_setting('synchronous_commit'),
      ADD isolation text DEFAULT current_setting('transaction_isolation')`);
  await append(rig.log(), genesis, { commits: [first] });
  expect(await rig.sql('SELECT durability, isolation FROM allot.commits')).toEqual([
    { durability: used, isolation: 'read committed' },
  ]);
});

test('a closed log frees the lock and does not reconnect', async () => {
  const log = rig.log();
  await log.lock(genesis);
  await log.close();
  await expect(log.read(genesis)).rejects.toThrow('closed');
  expect((await rig.log().lock(genesis)).onChain).toBe(true);
});
