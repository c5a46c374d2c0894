import fc from 'fast-check';
import { leavesAtMs } from '#core/cluster/claims';
import type { Container, Partition } from '#core/cluster/entities';
import { containerId } from '#core/cluster/lookup';
import { endContainer } from '#core/commands/end-container';
import { PreemptionRound } from '#core/preemption/round';
import { StarvationTimer } from '#core/preemption/starvation-timer';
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
