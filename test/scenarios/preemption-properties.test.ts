import fc from 'fast-check';
import { sum, sumsOf } from '#audit/verify/arithmetic/resource-sums';
import type { Amounts } from '#contracts';
import { type ContainerEntry, Ledger } from '../simulator/checker/ledger';
import type { CheckedEvent } from '../simulator/checker/logged-event';
import { seldom } from '../simulator/random-requests';
import { runs } from '../support/thoroughness';
import { Scenario } from './scenario';

const leaves = ['a', 'b', 'c'] as const;
const weight = fc.integer({ min: 1, max: 4 });
const app = fc.record({
  queue: fc.constantFrom(...leaves),
  user: fc.constantFrom('ann', 'bob'),
  priority: fc.nat(2),
  master: seldom(4, fc.constant({ resources: { memory: 1 } })),
  task: fc.record({
    count: fc.integer({ min: 1, max: 6 }),
    gang: seldom(4, fc.constant(true)),
    resources: fc
      .record({ memory: fc.constantFrom(1, 1, 2, 3, 5), gpu: seldom(4, fc.constantFrom(0.5, 1)) })
      .map(({ memory, gpu }): Amounts => (gpu ? { memory, gpu } : { memory })),
  }),
});
const worlds = fc.record({
  sizes: fc.array(fc.constantFrom(6, 8, 12), { minLength: 1, maxLength: 3 }),
  weights: fc.record({ a: weight, b: weight, c: weight }),
  apps: fc.array(app, { minLength: 3, maxLength: 8 }),
});
type World = typeof worlds extends fc.Arbitrary<infer Value> ? Value : never;
type Keys = { top?: object; leaf?: object; preemption?: object };

const anyKeys: fc.Arbitrary<Keys> = fc.record({
  top: fc.record({ counted: fc.constantFrom('all', 'memory'), holds: seldom(2, fc.constant({ after: 0 })) }),
  leaf: fc.record({
    order: seldom(2, fc.constant('fair')),
    userLimit: seldom(2, fc.constant({ minimum: '50%', factor: 4 })),
    max: seldom(4, fc.constant('75%')),
    fairShareTimeout: fc.constant(0),
  }),
  preemption: fc.record({
    entitlement: seldom(3, fc.constant('fair-share')),
    withinQueue: seldom(2, fc.constantFrom('priority', 'user-limit')),
    balanceGrace: seldom(3, fc.constant(1)),
    pace: seldom(4, fc.constant('50%')),
  }),
});

/** Apps fill the cluster in the order of their arrival. Then preemption is switched on, and nothing else changes. */
async function logOf({ sizes, weights, apps }: World, { top, leaf, preemption }: Keys, forMs: number) {
  const queues = Object.fromEntries(
    leaves.map((name, priority) => [name, { weight: weights[name], priority, ...leaf }]),
  );
  const yaml = (enabled: boolean) =>
    JSON.stringify({ ...top, queues, preemption: { enabled, grace: 0.5, ...preemption } });
  const scenario = await Scenario.start(yaml(false));
  for (const [place, memory] of sizes.entries())
    await scenario.node(`n${place}`, memory, { resources: { memory, vcores: 12, gpu: 2 } });
  for (const [place, { user, task, ...rest }] of apps.entries())
    await scenario.submit(`job${place}`, { ...rest, tasks: [task] }, user);
  await scenario.cluster.configure(yaml(true));
  await scenario.cluster.advance(forMs);
  return scenario.cluster.events();
}

const killsIn = (log: CheckedEvent[]) => log.filter((event) => event.type === 'container.ended');
const causeOf = (log: CheckedEvent[], event: CheckedEvent) => log[(event as { cause: number }).cause - 1]!;

test("every kill is followed by its beneficiary's start, and constant demand ends in no more kills", async () => {
  let kills = 0;
  const property = fc.asyncProperty(worlds, anyKeys, async (world, keys) => {
    const log = await logOf(world, keys, 10_000);
    const enabledAtMs = log.findLast(({ type }) => type === 'config.applied')!.atMs;
    for (const kill of killsIn(log)) {
      kills++;
      const proposal = causeOf(log, causeOf(log, causeOf(log, kill))) as { app: string; task: string };
      const started = log
        .slice(kill.seq)
        .filter(({ type, atMs }) => type === 'container.granted' && atMs <= kill.atMs + 1000);
      expect(started).toContainEqual(expect.objectContaining({ app: proposal.app, task: proposal.task }));
    }
    expect(
      log.filter(({ type, atMs }) => type === 'preemption.proposed' && atMs > enabledAtMs + 7000),
    ).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: runs(120), endOnFailure: true });
  expect(kills).toBeGreaterThan(100);
});

const fairShareKeys: fc.Arbitrary<Keys> = fc.record({
  top: fc.record({
    counted: fc.constantFrom('all', 'memory'),
    root: fc.constant({ queueOrder: 'priority' }),
  }),
  leaf: fc.record({
    order: fc.constantFrom('fifo', 'fair'),
    min: seldom(2, fc.constantFrom({ memory: 2 }, { gpu: 1 })),
    minShareTimeout: fc.constant(0),
    fairShareTimeout: fc.constant(0),
    fairShareThreshold: seldom(2, fc.constant('100%')),
  }),
  preemption: fc.record({
    entitlement: fc.constant('fair-share'),
    withinQueue: seldom(2, fc.constant('priority')),
    balanceGrace: seldom(2, fc.constant(1)),
    queuePriorityWait: seldom(2, fc.constant(1)),
  }),
});

test('fair shares come to rest beside balancing and the priorities of queues and apps', async () => {
  const reasons = new Set<string>();
  const property = fc.asyncProperty(worlds, fairShareKeys, async (world, keys) => {
    const log = await logOf(world, keys, 10_000);
    const enabledAtMs = log.findLast(({ type }) => type === 'config.applied')!.atMs;
    const accepted = log.flatMap((event) => (event.type === 'preemption.accepted' ? event : []));
    for (const { reason } of accepted) reasons.add(reason);
    expect(accepted.filter(({ atMs }) => atMs > enabledAtMs + 7000)).toEqual([]);
  });
  await fc.assert(property, { seed: 3, numRuns: runs(120), endOnFailure: true });
  expect([...reasons].sort()).toEqual(['balance', 'fair-share', 'min-share', 'priority', 'queue-priority']);
});

/** Each acceptance, with what would run once it and those before it have run their course. */
function* acceptancesIn(log: CheckedEvent[]) {
  const ledger = new Ledger();
  for (const event of log) {
    ledger.fold(event);
    if (event.type !== 'hold.placed' || !ledger.warnings.claims.has(event.cause)) continue;
    const next = log[event.seq];
    if (next?.type === 'hold.placed' && next.cause === event.cause) continue;
    const warned = [...ledger.warnings.byContainer].filter(([, { spared }]) => !spared);
    const leaving = new Set(warned.map(([id]) => ledger.container(id)));
    const victims = new Map<unknown, ContainerEntry[]>();
    for (const [id] of warned.filter(([, { claim }]) => claim === event.cause)) {
      const victim = ledger.container(id)!;
      const whole = ledger.task(victim)!.gang ? victim.app : id;
      victims.set(whole, [...(victims.get(whole) ?? []), victim]);
    }
    const claimed = [...ledger.holds.values()].filter(({ claim }) => claim !== undefined);
    const after = [...ledger.containers().filter((one) => !leaving.has(one)), ...claimed];
    yield { ledger, beneficiary: event.app, victims: [...victims.values()], after };
  }
}

test('no victim could have been spared, and only the last takes a queue below its guarantee', async () => {
  let [sets, dips] = [0, 0];
  const property = fc.asyncProperty(worlds, async (world) => {
    const { sizes, weights } = world;
    const total = sizes.reduce((all: number, size) => all + size, 0);
    const guaranteeOf = (leaf: 'a') =>
      Math.floor((total * weights[leaf]) / (weights.a + weights.b + weights.c)) * 1000;
    const log = await logOf(world, { top: { counted: 'memory' } }, 3000);
    for (const { ledger, beneficiary, victims, after } of acceptancesIn(log)) {
      const leafOf = (id: string) => ledger.apps.get(id)!.queue.slice('root.'.length) as 'a';
      const excessOf = (leaf: 'a', running: typeof after) =>
        (sum(running.filter((one) => leafOf(one.app) === leaf).map(({ taken }) => taken)).get('memory') ??
          0) - guaranteeOf(leaf);
      const fits = (running: typeof after) =>
        [...ledger.nodes].every(([id, { description }]) =>
          [...sum(running.filter(({ node }) => node === id).map(({ taken }) => taken))].every(
            ([key, used]) => key === 'vcores' || used <= sumsOf(description.capacity).get(key)!,
          ),
        );
      sets += Number(victims.length > 1);
      expect(fits(after)).toBe(true);
      expect(victims.filter((victim) => fits([...after, ...victim]))).toEqual([]);

      const below = [...new Set(victims.map(([first]) => leafOf(first!.app)))].filter(
        (leaf) => excessOf(leaf, after) < 0,
      );
      if (below.length === 0) continue;
      dips++;
      expect(below).toHaveLength(1);
      expect(victims.some((victim) => excessOf(below[0]!, [...after, ...victim]) > 0)).toBe(true);
      expect(excessOf(leafOf(beneficiary), after)).toBeLessThanOrEqual(0);
    }
  });
  await fc.assert(property, { seed: 2, numRuns: runs(100), endOnFailure: true });
  expect(Math.min(sets, dips)).toBeGreaterThan(5);
});
