import { AskOrder } from '#core/placement/order';
import { PendingAskIndex } from '#core/placement/pending/pending-ask-index';
import type * as Policies from '#core/preemption/policies/enabled';
import { PreemptionRound } from '#core/preemption/round';
import { ResourceCalculator } from '#core/cluster/resource-calculator';
import { type PropertyName, propertyNames } from '../checker/fairness/fairness-checker';
import { runContention } from './contention';

// A copy of its exports, so that one can be replaced.
jest.mock('#core/preemption/policies/enabled', () => ({
  ...jest.requireActual<object>('#core/preemption/policies/enabled'),
}));
const policies = jest.requireMock<typeof Policies>('#core/preemption/policies/enabled');

const seeds = 20;
/** Any change to the product changes every run, so a fault is sought until it shows. */
const maxSeeds = 60;

afterEach(() => jest.restoreAllMocks());

test('every property holds, and applies in a good part of the runs', async () => {
  const applied: PropertyName[] = [];
  for (let seed = 1; seed <= seeds; seed++) {
    const result = await runContention(seed);
    expect([seed, result.problem]).toEqual([seed, undefined]);
    applied.push(...result.applied);
  }
  const isRare = (name: PropertyName) => applied.filter((one) => one === name).length < seeds / 5;
  expect(propertyNames.filter(isRare)).toEqual([]);
});

const faults: [PropertyName, string, () => unknown][] = [
  [
    'in-order',
    'a holder that yields to nobody',
    () => jest.spyOn(AskOrder.prototype, 'mayPass').mockReturnValue(false),
  ],
  [
    'no-starvation',
    'asks that hold nothing',
    () => {
      const add = Reflect.get(PendingAskIndex.prototype, 'add');
      jest.spyOn(PendingAskIndex.prototype, 'add').mockImplementation(function (
        this: PendingAskIndex,
        task,
        phase,
      ) {
        add.call(this, task, { ...phase, mayHold: false, mayHoldLimit: false });
      });
    },
  ],
  [
    'guarantee-met',
    'a planner that finds no victims',
    () => jest.spyOn(PreemptionRound.prototype, 'steps').mockImplementation(function* () {}),
  ],
  [
    'user-limit',
    'a limit that is rounded up to the double',
    () => jest.spyOn(ResourceCalculator.prototype, 'stepUp').mockImplementation((units) => 2 * units),
  ],
  [
    'master-limit',
    'a limit that ignores its percent',
    () => jest.spyOn(ResourceCalculator.prototype, 'timesUp').mockImplementation((vector) => [...vector]),
  ],
  [
    'preemption-settles',
    'queues that take anything from each other',
    () =>
      jest.spyOn(policies, 'policyFor').mockImplementation((context, { leaf, task }, reason) =>
        task && reason === 'guarantee'
          ? {
              reason,
              key: '',
              starved: context.shareSummaryOf(leaf, leaf),
              mayTake: ({ account }) => account!.leaf !== leaf,
              dropsBelowShare: () => false,
              mayDropBelowShare: true,
              donor: ({ account }) => context.shareSummaryOf(account!.leaf, account!.leaf),
            }
          : undefined,
      ),
  ],
];

test.each(faults)('%s catches %s', async (name, _, plant) => {
  plant();
  let problem: string | undefined;
  for (let seed = 1; seed <= maxSeeds && !problem?.includes(`rule ${name}:`); seed++)
    ({ problem } = await runContention(seed));
  expect(problem).toContain(`rule ${name}:`);
});

test('every property is shown to fail', () => {
  expect(faults.map(([name]) => name)).toEqual(propertyNames);
});

// Circles of preemption, claims that passed an earlier ask, and room withheld from a guarantee.
test.each([70, 116, 195, 210, 220, 352, 390, 419, 427, 459, 619, 722, 740, 768, 883, 1098, 1475, 1551, 1606])(
  'the rare mix of seed %i keeps every property',
  async (seed) => expect((await runContention(seed)).problem).toBeUndefined(),
);
