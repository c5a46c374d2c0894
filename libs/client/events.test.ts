import { readFileSync } from 'node:fs';
import { type AppEndedEvent, type Client, type EventCursor, connect } from '#client';
import { eventTypes } from '#contracts';
import { until } from '../../test/support/allot-process';
import { ServiceRig } from '../../test/support/service-rig';

let rig: ServiceRig;
let client: Client;
const open = () => connect({ natsUrl: rig.variables.ALLOT_NATS_URL, user: 'alice' });

async function run(id: string) {
  await client.call('app.submit', { id, open: true });
  await client.call('app.kill', { id });
}

beforeAll(async () => {
  rig = await ServiceRig.start('all');
  client = await open();
});
afterAll(async () => {
  await client.close();
  await rig.stop();
});

test('every type of event has an exported name', () => {
  const named = readFileSync(`${__dirname}/event-types.ts`, 'utf8').match(/(?<=AllotEvent<')[^']+/g)!;
  expect(named.sort()).toEqual(eventTypes.toSorted());
});

test("events are narrowed by their types, and go on from any one's cursor", async () => {
  const now = await client.eventCursor();
  await run('a');
  await run('b');
  const events = client.events({ ...now, types: ['app.ended'] });
  const first = (await events.next()).value!;
  expect(first satisfies AppEndedEvent).toMatchObject({ type: 'app.ended', app: 'a', user: 'alice' });
  const next = (await client.events({ ...first.cursor, types: ['app.*'] }).next()).value!;
  // @ts-expect-error No event of an app has this type.
  expect(next.type === 'node.lost').toBe(false);
  expect(next).toMatchObject({ type: 'app.submitted', app: 'b' });
});

test('the cursor is given for now, after an event has been handled, and in a quiet stretch', async () => {
  const cursors: EventCursor[] = [];
  const stop = new AbortController();
  const events = client.events({
    types: ['app.ended'],
    signal: stop.signal,
    onCursor: (at) => cursors.push(at),
  });
  const first = events.next();
  await until(() => cursors[0]);
  await run('c');
  const { seq, cursor } = (await first).value!;
  expect(cursors.at(-1)!.after).toBeLessThan(seq);
  const second = events.next();
  const other = await rig.call('app.submit', { open: true }, 'bob');
  await until(() => cursors.at(-1)!.after >= other.seq);
  expect(cursors).toContainEqual(cursor);
  stop.abort();
  expect((await second).done).toBe(true);
});

test('closing ends it quietly, and a position that the log lacks is thrown', async () => {
  const other = await open();
  const waiting = other.events().next();
  await other.close();
  expect((await waiting).done).toBe(true);
  const { after, epoch } = await client.eventCursor();
  await expect(client.events({ after, epoch: epoch + 1 }).next()).rejects.toMatchObject({
    code: 'conflict',
    resume: { after: 0, epoch },
  });
});

test('it outlasts an outage', async () => {
  const waiting = client.events({ ...(await client.eventCursor()), types: ['app.ended'] }).next();
  await rig.processes[0]!.end('SIGKILL');
  await rig.serve('all');
  await run('d');
  expect((await waiting).value).toMatchObject({ app: 'd' });
});
