import fc from 'fast-check';
import type { Event } from '#contracts';
import { Cluster } from '#core/cluster/cluster';
import { evolve } from '#core/cluster/evolve/evolve';
import { applyStep } from '#core/commands/apply-step';
import { askingTaskOf } from '#core/preemption/review';
import { originMs } from '../../../test/simulator/ports/memory-database';
import { anyConfiguration } from '../../../test/simulator/random-configuration';
import { type Step, perform, randomSteps } from '../../../test/simulator/random-steps';
import { VirtualCluster } from '../../../test/simulator/virtual-cluster';
import { runs } from '../../../test/support/thoroughness';
import { Planner } from './planner';

const planned = new Set([
  'container.granted',
  'hold.placed',
  'hold.ended',
  'limit.held',
  'limit.released',
  'app.admitted',
  'room.reserved',
  'room.released',
]);

/** An app gets past its dependencies by `Dependents`, and past every other gate by the planner. */
const isPlanned = (state: Cluster, event: Event) =>
  planned.has(event.type) &&
  !(event.type === 'app.admitted' && state.apps.get(event.app)!.gate === 'dependency');

/** An acceptance is followed by its warnings, the holds that yield to it, and last its own room. */
function lengthOfAcceptance(state: Cluster, events: Event[]) {
  const isItsRoom = ({ type, cause }: Event & { cause?: number }) =>
    planned.has(type) && cause === state.seq + 1;
  return events[0]!.type === 'preemption.accepted' ? Math.max(1, events.findLastIndex(isItsRoom) + 1) : 0;
}

/** Before a proposal is answered, the asks ahead of its task hold room under their limits. */
function nextStep(state: Cluster, [event]: Event[], nowMs: number) {
  const planner = new Planner(state);
  const [proposal] = state.proposals.values();
  const task = event!.type === 'limit.held' && proposal && askingTaskOf(state, proposal.event);
  return (task && planner.placer.limitHoldAheadOf(task, nowMs)) || planner.next(nowMs);
}

/** Folds one commit, and has a planner that has seen nothing before make each of its decisions again. */
function decideAgain(state: Cluster, events: Event[], nowMs: number) {
  const emit = (event: Event) => {
    expect([state.seq + 1, events.shift()]).toEqual([state.seq + 1, event]);
    evolve(state, event, nowMs);
    return state.seq;
  };
  while (events.length > 0) {
    for (let left = lengthOfAcceptance(state, events); left > 0; left--) emit(events[0]!);
    if (events.length === 0 || events[0]!.type === 'preemption.accepted') continue;
    const step = isPlanned(state, events[0]!) && nextStep(state, events, nowMs);
    if (step) applyStep({ state, nowMs, emit }, step);
    else if (step === false) emit(events[0]!);
    else throw new Error(`A fresh planner does nothing at ${state.seq + 1}: ${JSON.stringify(events[0])}`);
  }
}

function expectNothingLeft(state: Cluster, nowMs: number) {
  // Past usage fades without a timer, so between events it may put another queue ahead of one that withholds.
  const atMs = state.tracksPastUsage && state.config.atLimit === 'wait' ? state.atMs : nowMs;
  const step = new Planner(state).next(atMs);
  if (step)
    applyStep(
      {
        state,
        nowMs,
        emit: (event) => {
          throw new Error(`After ${state.seq}, at ${atMs} ms, this was left out: ${JSON.stringify(event)}`);
        },
      },
      step,
    );
}

/** Counts into `seen` what the steps brought about. */
async function expectAsFresh(steps: Step[], seen: Map<string, number>) {
  const [cluster, state] = [await VirtualCluster.start(), new Cluster()];
  let folded = 0;
  for (const step of steps) {
    await perform(cluster, [step]);
    for (const { events, atMs } of cluster.database.commits.slice(folded)) {
      folded++;
      if (atMs > state.atMs) expectNothingLeft(state, atMs - 1);
      decideAgain(state, JSON.parse(events) as Event[], atMs);
    }
    expectNothingLeft(state, originMs + cluster.clock.now());
  }
  for (const event of cluster.events()) {
    const name = 'hold' in event ? 'met' : 'reason' in event ? event.reason : event.type;
    seen.set(name, (seen.get(name) ?? 0) + 1);
  }
}

test('the planner that follows every event decides as a fresh one does, and as soon', async () => {
  const seen = new Map<string, number>();
  const property = fc.asyncProperty(randomSteps, (steps) => expectAsFresh(steps, seen));
  await fc.assert(property, { seed: 4, numRuns: runs(80), endOnFailure: true });

  // The runs prove little unless they get everywhere.
  const wanted =
    'app.admitted met yielded stalled barred app-limit master-limit user-limit queue-max locality task-order';
  expect(wanted.split(' ').filter((name) => !seen.has(name))).toEqual([]);
});

/** The queues of one configuration, under the other settings of the first. */
function withQueuesOf(first: string, other: string): Step {
  const { root, queues } = JSON.parse(other);
  const text = JSON.stringify({ ...JSON.parse(first), root, queues });
  return {
    name: 'configure',
    run: (cluster) => cluster.configure(text),
    toString: () => `\nconfigure ${text}`,
  };
}

test('it does so too when only the queues change, which keeps its indexes', async () => {
  const seen = new Map<string, number>();
  const texts = fc.array(anyConfiguration, { minLength: 5, maxLength: 5 });
  const property = fc.asyncProperty(randomSteps, texts, (steps, texts) => {
    const others = steps.filter(({ name }) => name !== 'configure');
    const changeAt = (place: number) => (place % 4 === 0 ? [withQueuesOf(texts[0]!, texts[place % 5]!)] : []);
    return expectAsFresh(
      others.flatMap((step, place) => [...changeAt(place), step]),
      seen,
    );
  });
  await fc.assert(property, { seed: 5, numRuns: runs(40), endOnFailure: true });
  expect(seen.get('config.applied')).toBeGreaterThan(200);
  expect(['budget.reached', 'queue.removed', 'met'].filter((name) => !seen.has(name))).toEqual([]);
});
