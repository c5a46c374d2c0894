import { builtInConfiguration } from '#contracts';
import { retainUserAccount } from './accounts';
import { Cluster } from './cluster';
import { configure } from './evolve/configuration';
import { recordPastUsage } from './past-usage';

test('past usage is stored the same, whichever resources a queue once used', () => {
  const state = new Cluster();
  configure(state, { ...builtInConfiguration, root: { ...builtInConfiguration.root, halfLife: 10 } });
  const queue = state.queues.get('root.default')!;
  const queueUser = {
    user: 'ann',
    queue,
    newestAccount: undefined,
    apps: 1,
    awaitingMaster: 0,
    admitted: 1,
    asking: 0,
  };
  const account = retainUserAccount(state.partitions.get('')!, queueUser);
  const storedFor = (used: number[]) => {
    account.leaf.used.splice(0, Infinity, ...used);
    account.leaf.past = { average: [], atMs: 0 };
    recordPastUsage(account, 10_000);
    return account.leaf.past;
  };
  expect(storedFor([8, 2, 0, 0])).toEqual({ average: [4, 1], atMs: 10_000 });
});
