import { until } from './allot-process';
import { ServiceRig } from './service-rig';

let rig: ServiceRig;
const app = (id: string) => ({ id, tasks: [{ resources: { memory: 64 } }] });

beforeEach(async () => {
  rig = await ServiceRig.start('all');
  await rig.heartbeat('n1');
  await rig.call('app.submit', app('before'));
});
afterEach(() => rig.stop());

/** Each app has been submitted and granted once, and the serving copy agrees with a replay. */
async function expectGrantedOnce(ids: string[]) {
  const { seq, digest } = await rig.insist('cluster.get', { settled: true, digest: true });
  for (const type of ['app.submitted', 'container.granted']) {
    const rows = await rig.sql("SELECT data->>'app' AS id FROM allot.events WHERE type = $1", [type]);
    expect(rows.map(({ id }) => id).sort()).toEqual(ids.toSorted());
  }
  expect((await rig.cli('audit', 'verify', '--at', `${seq}`, '--json')).json()).toMatchObject({
    seq,
    digest,
  });
}

test('a standby takes over from a copy that is killed', async () => {
  const standby = await rig.standBy('all');
  expect(standby.logged('Took the seat')).toEqual([]);
  await rig.processes[0]!.end('SIGKILL');
  expect(await rig.insist('app.submit', app('after'))).toMatchObject({ ok: true });
  expect(await rig.insist('config.get')).toMatchObject({ version: 0 });
  expect(await rig.insist('node.update', { id: 'n1' })).toMatchObject({ node: { state: 'running' } });
  await expectGrantedOnce(['before', 'after']);
  expect(await standby.end()).toBe(0);
});

test('a standby takes over from a frozen copy, which does no harm when it wakes and can serve again', async () => {
  const [frozen, standby] = [rig.processes[0]!, await rig.standBy('all')];
  frozen.signal('SIGSTOP');
  expect(await rig.insist('app.submit', app('meanwhile'))).toMatchObject({ ok: true });
  frozen.signal('SIGCONT');
  await frozen.until(() => frozen.logged('Left the seat').some(({ service }) => service === 'scheduler'));
  await standby.end();
  expect(await rig.insist('app.submit', app('after'))).toMatchObject({ ok: true });
  await expectGrantedOnce(['before', 'meanwhile', 'after']);
});

test('submissions that are sent again survive cut connections to Postgres', async () => {
  const ids = ['before'];
  let cutting = true;
  const submitting = (async () => {
    while (cutting) {
      ids.push(`app-${ids.length}`);
      expect(await rig.insist('app.submit', { id: ids.at(-1), tasks: [{}] })).toMatchObject({ ok: true });
    }
  })();
  await rig.heartbeat('large', { resources: { memory: '1Ti', vcores: 1000 } });
  for (let cuts = 0; cuts < 3; cuts++) {
    const ended = await rig.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'`);
    expect(ended).not.toEqual([]);
    const sent = ids.length;
    await until(() => ids.length > sent + 5);
  }
  cutting = false;
  await submitting;
  await expectGrantedOnce(ids);
});
