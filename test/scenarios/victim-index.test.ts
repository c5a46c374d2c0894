import fc from 'fast-check';
import { leavesAtMs } from '#core/cluster/claims';
import type { Container, Partition } from '#core/cluster/entities';
import { containerId } from '#core/cluster/lookup';
import { endContainer } from '#core/commands/end-container';
import { isAsking } from '#core/placement/diagnosis';
import { askOfTask } from '#core/preemption/ask';
import { Candidates } from '#core/preemption/candidates';
import { policyFor, reasonsForTasks } from '#core/preemption/policies/enabled';
import { PreemptionContext } from '#core/preemption/policies/policy';
import { Projection } from '#core/preemption/projection';
import { PreemptionRound } from '#core/preemption/round';
import { StarvationTimer } from '#core/preemption/starvation-timer';
import { TakeableGroups } from '#core/preemption/takeable-groups';
import { VictimIndex } from '#core/preemption/victim-index';
import { RoundPlanner } from '../../services/preemption/round-planner';
import { runs } from '../support/thoroughness';
import { CountedCore } from './counted-core';

const queues = ['a', 'b', 'c'];
const yaml = '{ preemption: { withinQueue: priority }, queues: { a: {}, b: {}, c: {} } }';
const capacity = (cardMemory: number) => ({ memory: 8192, vcores: 8, gpu: 2, 'gpu.memory': 2 * cardMemory });

const liveApps = ({ state }: CountedCore) => [...state.apps.values()].filter((app) => !app.endedAtMs);
const running = ({ state }: CountedCore) =>
  [...state.nodes.values()].flatMap((node) => [...node.containers]).filter((one) => one.state === 'running');

function withOne<Item>(items: Item[], pick: number, act: (item: Item) => unknown): void {
  if (items.length > 0) act(items[pick % items.length]!);
}

/** Everything that can change what runs on a node, or how it counts as a victim. */
const changes: Record<string, (core: CountedCore, pick: number) => void> = {
  submit: (core, pick) =>
    core.submit(`app-${core.state.seq}`, {
      queue: queues[pick % 3],
      priority: pick % 2,
      tasks: [
        { count: 1 + (pick % 7), gang: pick % 5 === 0, resources: { memory: 2048, gpu: (pick % 4) / 4 } },
      ],
    }),
  end: (core, pick) =>
    withOne(running(core), pick, (one) => endContainer(core, one, { reason: 'released' }, { by: 'ann' })),
  stop: (core, pick) =>
    withOne(running(core), pick, (one) => {
      const [container, app] = [containerId(one), one.task.app.id];
      core.emit({ type: 'container.stopping', by: 'ann', container, app, reason: 'released' });
    }),
  update: (core, pick) =>
    withOne(liveApps(core), pick, ({ id: app, priority }) => {
      const [queue, maxRuntime] = [`root.${queues[pick % 3]}`, pick % 2 ? 5 : undefined];
      core.emit({ type: 'app.updated', by: 'ann', app, queue, priority, configVersion: 1, maxRuntime });
    }),
  assign: (core, pick) =>
    core.emit({ type: 'node.assigned', by: 'admin', node: `n${pick % 4}`, partition: pick % 3 ? null : 'x' }),
  resize: (core, pick) => core.node(`n${pick % 5}`, capacity(pick % 2 ? 16_384 : 32_768)),
  wait: (core, pick) => core.advance(pick % 20),
};

/** The plain twin: the oldest container of the same task and shape in the partition. */
function expectCurrent(index: VictimIndex, { nodes }: Partition): void {
  const all = [...nodes].flatMap((node) => [...node.containers]);
  const oldestLike = ({ task, shape }: Container) =>
    Math.min(...all.filter((other) => other.task === task && other.shape === shape).map(({ seq }) => seq));
  expect(index.nodeVictims.size).toBe(nodes.size);
  for (const node of nodes) {
    const [known, containers] = [index.nodeVictims.get(node)!, [...node.containers]];
    expect(known.containers.map(({ seq }) => seq)).toEqual(containers.map(({ seq }) => seq));
    expect(known.groups.map(({ place }) => index.groups[place]!.oldest.seq)).toEqual(
      containers.map(oldestLike),
    );
    expect(known.firstLeavesAtMs).toBeLessThanOrEqual(Math.min(...containers.map(leavesAtMs)));
  }
  expect(index.groups).toHaveLength(new Set(all.map(oldestLike)).size);
}

test('a kept index has what runs now, and gives the proposals of a new one', () => {
  const change = fc.tuple(fc.constantFrom('submit', 'submit', ...Object.keys(changes)), fc.nat(419));
  let proposed = 0;
  fc.assert(
    fc.property(fc.array(fc.array(change, { maxLength: 4 }), { minLength: 10, maxLength: 15 }), (turns) => {
      const core = new CountedCore(yaml, 4, capacity(16_384));
      const partition = core.state.partitions.get('')!;
      const [index, rounds] = [new VictimIndex(partition), new RoundPlanner(() => 0)];
      for (const turn of turns) {
        for (const [name, pick] of turn) changes[name]!(core, pick);
        core.advance(0);
        Array.from(index.catchUp());
        expectCurrent(index, partition);
        const { proposals } = rounds.plan(core.state, core.nowMs);
        const fresh = new PreemptionRound(core.state, core.nowMs, new StarvationTimer());
        expect(proposals).toEqual([...fresh.proposals()]);
        for (const proposal of proposals) core.emit(proposal);
        proposed += proposals.length;
      }
    }),
    { seed: 1, numRuns: runs(60) },
  );
  expect(proposed).toBeGreaterThan(20);
});

const spent = 'userBudget: { hours: { memory: 1 }, per: day, whenSpent: borrow }';
const fair = '{ order: fair, fairShareTimeout: 0 }';

test.each([
  yaml,
  `{ preemption: { minRuntime: 8, balanceGrace: 1 }, queues: { a: { ${spent} }, b: { ${spent} }, c: {} } }`,
  `{ preemption: { entitlement: fair-share }, queues: { a: ${fair}, b: ${fair}, c: ${fair} } }`,
])('an answer that stands for peers is the one that each of them would get, under %s', (config) => {
  const submit = (core: CountedCore, pick: number) => {
    const resources = { memory: 2048, gpu: pick % 7 < 2 ? 0.25 : 0 };
    const tasks = [{ count: 1 + (pick % 5), gang: pick % 11 < 3, resources }];
    const master = pick % 4 === 0 ? { resources } : undefined;
    const app = { queue: queues[core.state.apps.size < 6 ? 0 : pick % 3], priority: pick % 2, master, tasks };
    core.submit(`app-${core.state.seq}`, app, pick % 13 < 6 ? 'ann' : 'bob');
  };
  const change = fc.tuple(fc.constantFrom(...Object.values(changes)), fc.nat(419), fc.nat(9999));
  let [shared, refused] = [0, 0];
  fc.assert(
    fc.property(fc.array(change, { minLength: 12, maxLength: 15 }), (turns) => {
      const core = new CountedCore(config, 4, capacity(16_384));
      const { state } = core;
      const index = new VictimIndex(state.partitions.get('')!);
      for (const [act, pick, submitted] of turns) {
        act(core, pick);
        submit(core, submitted);
        Array.from(index.catchUp());
        const context = new PreemptionContext(Projection.ofClaims(state), core.nowMs);
        const candidates = new Candidates(context, index);
        const tasks = liveApps(core).flatMap((app) => app.tasks.filter(isAsking));
        let earlier: { takeable: TakeableGroups; plain: boolean[] } | undefined;
        for (const ask of tasks.map((task) => askOfTask(context.projection, task, core.nowMs))) {
          for (const policy of reasonsForTasks.flatMap(
            (reason) => policyFor(context, ask, reason, core.nowMs) ?? [],
          )) {
            const plain = index.groups.map(({ oldest }) => policy.mayTake(oldest));
            const takeable = new TakeableGroups(candidates, ask, policy);
            const isWithin = plain.every((may, place) => !may || earlier?.plain[place]);
            if (earlier) expect(takeable.isWithin(earlier.takeable)).toBe(isWithin);
            takeable.evaluateAll();
            expect(index.groups.map((group) => takeable.candidateOf(group) !== null)).toEqual(plain);
            earlier = { takeable, plain };
            shared += index.groups.length - candidates.peers.length;
            refused += Number(plain.includes(true) && plain.includes(false));
          }
        }
      }
    }),
    { seed: 1, numRuns: runs(20) },
  );
  expect(Math.min(shared, refused)).toBeGreaterThan(20);
});

test('rounds that are out of time index a large partition in slices, though it changes between them', () => {
  const core = new CountedCore(yaml, 100, { memory: 102_400, vcores: 100 });
  core.submit('borrower', { queue: 'a', tasks: [{ count: 10_001, resources: { memory: 1024 } }] });
  core.submit('owner', { queue: 'b', tasks: [{ resources: { memory: 2048 } }] });
  let clockMs = 0;
  const rounds = new RoundPlanner(() => (clockMs = 10 * clockMs + 100));
  expect(rounds.plan(core.state, core.nowMs)).toMatchObject({ cut: true, proposals: [] });
  changes.end!(core, 0);
  core.advance(0);
  const fresh = new PreemptionRound(core.state, core.nowMs, new StarvationTimer());
  const expected = [...fresh.proposals()];
  expect(expected).toMatchObject([{ app: 'owner' }]);
  expect(rounds.plan(core.state, core.nowMs).proposals).toEqual(expected);
});
