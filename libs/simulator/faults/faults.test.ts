import type { Event } from '#lib/contracts';
import { type Outcome, type Tally, addTo, faultKinds, formatTally, runSeed, sightings } from '.';

/** Any change to the product changes every run, so the set goes on for as long as something has yet to occur. */
const [leastSeeds, mostSeeds] = [2, 20];

const eventTypes = `config.applied queue.created queue.removed history.retired
  node.registered node.changed node.assigned node.draining node.drained node.revived node.lost node.removed
  app.submitted app.admitted app.updated app.ended task.added task.changed task.waiting hold.placed hold.ended
  container.granted container.stopping container.ended container.warned container.spared
  preemption.proposed preemption.accepted preemption.rejected preemption.withdrawn room.reserved room.released
  reservation.created reservation.updated reservation.started reservation.recurred reservation.ended`.split(
  /\s+/,
) as Event['type'][];

const firstLines: string[] = [];
let first: Outcome;
beforeAll(async () => (first = await runSeed(1, (line) => firstLines.push(line))));

test('the services keep their promises under faults, and the runs get everywhere', async () => {
  const sum: Tally = {};
  const unseen = () => [...faultKinds, ...sightings, ...eventTypes].filter((name) => !sum[name]);
  for (let seed = 1; seed <= (unseen().length > 0 ? mostSeeds : leastSeeds); seed++) {
    const { problem, tally } = seed === 1 ? first : await runSeed(seed);
    if (problem) throw new Error(`${problem}\nReplay it with: npm run sim -- --seed ${seed} --trace`);
    expect(tally.command).toBeGreaterThanOrEqual(500);
    addTo(sum, tally);
  }
  process.stdout.write(`${formatTally(sum)}\n`);
  expect(unseen()).toEqual([]);
});

test('a seed gives the same run again, to the last reply', async () => {
  const lines: string[] = [];
  expect(await runSeed(1, (line) => lines.push(line))).toEqual(first);
  expect(lines).toEqual(firstLines);
  expect(lines.length).toBeGreaterThan(1000);
});
