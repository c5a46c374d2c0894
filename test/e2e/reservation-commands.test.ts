import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/scratch-home';
import { ServiceRig } from '../support/service-rig';

let rig: ServiceRig;
const folder = scratchFolder();
beforeAll(async () => (rig = await ServiceRig.start('all')));
afterAll(async () => {
  await rig.stop();
  rmSync(folder, { recursive: true });
});

const cli = (line: string, ...more: string[]) => rig.cli(...line.split(' '), ...more);

test('book, be refused, change, run a gang in it, list and delete', async () => {
  await rig.configure('root: { halfLife: 1h }\nqueues: { train: { reservable: true } }');
  await rig.heartbeat('n1', { resources: { memory: 8192, vcores: 8, gpu: 4 }, agent: true });
  const booked = await cli(
    'reserve --id demo -q train --for 2h -n 4 --gpu 1 --gang --every 1d --at',
    'in 10m',
  );
  expect(booked.stdout).toMatch(
    /\ndemo +admin +root.train +booked +\S+Z +2h +1d \S+ +4 × .*1 gpu.* ·█{23}\n/,
  );
  expect(await cli('reserve -q train --for 1h --gpu 1 --at', 'in 20m')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('The earliest window that would fit'),
  });
  expect((await cli('reserve -q train --for 1h --at teatime')).stderr).toContain('must be a time');
  expect((await cli('reserve -q train')).status).toBe(2);
  expect((await cli('reservation update demo -n 2 --json')).json().reservation).toMatchObject({
    every: 86_400,
    stages: [{ count: 2, gang: 2, duration: 7200, resources: { gpu: 1 } }],
  });

  const file = join(folder, 'booking.yaml');
  writeFileSync(
    file,
    'queue: train\narrival: now\ndeadline: in 1h\nstages: [{ resources: { gpu: 2 }, duration: 30m }]',
  );
  expect((await cli('reserve --json', file)).json().reservation.id).toMatch(/^reservation-/);
  await cli('run --id job --reservation demo --gang -n 2 --gpu 1 --detach -- train');
  expect((await cli('why job')).stdout).toContain('reservation-not-started');
  expect((await cli('queues')).stdout).toMatch(/^QUEUE +USAGE +PAST /);
  await cli('reservation delete demo');
  expect((await cli('reservations --ended')).stdout).toMatch(/\ndemo .* deleted .*\nreservation-.* 30m /);
  expect(await rig.call('app.get', { id: 'job' })).toMatchObject({ app: { running: 2 } });
  await cli('run --id wide -q train --gang -n 5 --gpu 1 --detach -- train');
  expect((await cli('why wide')).stdout).toContain('gang: ');
}, 60_000);

test('whoever follows an app is told of its warning and its preemption', async () => {
  await rig.configure(
    'preemption: { grace: 2s }\nqueues: { train: { reservable: true }, idle: { capacity: 0% } }',
  );
  await rig.heartbeat('n2', { resources: { memory: 1024, vcores: 1 }, partition: 'spare' });
  const tasks = [{ partition: 'spare', resources: { memory: 1024, vcores: 1 } }];
  const file = join(folder, 'borrower.json');
  writeFileSync(file, JSON.stringify({ id: 'borrower', queue: 'idle', tasks }));
  const followed = cli('submit --follow', file);
  const untilRunning = async (app: string) => {
    for (let after = 0; ;) {
      const { apps, seq } = await rig.call('app.watch', { after, wait: 2 });
      if (apps.some(({ id, running }: { id: string; running: number }) => id === app && running > 0)) return;
      after = seq;
    }
  };
  await untilRunning('borrower');
  await rig.call('app.submit', { id: 'owner', queue: 'train', tasks });
  await untilRunning('owner');
  await rig.call('app.kill', { id: 'borrower' });
  expect((await followed).stderr).toMatch(/is warned of preemption, and has until \S+\n[^]* was preempted\./);
}, 30_000);
