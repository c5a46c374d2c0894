import type { Locator, Page } from 'playwright-core';
import { until } from '../../support/allot-process';
import { describeInBrowser } from '../../support/browser';
import { ConsoleRig } from '../../support/console-rig';
import type { ServiceRig } from '../../support/service-rig';

const markup = '<img src=x onerror="document.title=1337">';
const yaml = (vision: number) => `
root: {userLimit: none}
queues:
  vision: {capacity: ${vision}%, max: 75%}
  speech: {capacity: ${100 - vision}%, reservable: true}
`;

describeInBrowser('the console', () => {
  let web: ConsoleRig, rig: ServiceRig, page: Page;
  /** A position at which `sweep` runs, and version 2 and `giant` are yet to come. */
  let earlier: number;

  const visit = (address: string) => web.visit(address);
  const hash = () => web.hash();
  const row = (text: string) => web.row(text);
  const section = (name: string | RegExp) => web.section(name);
  const slider = () => page.getByRole('slider');
  const sees = (text: string | RegExp, within?: Locator) => web.sees(text, within);
  const cellsOf = (text: string) => web.cellsOf(text);
  const submit = (id: string, queue: string, task: object, more = {}) =>
    rig.call('app.submit', { id, queue, tasks: [task], ...more }, 'ann');

  beforeAll(async () => {
    web = await ConsoleRig.start();
    ({ rig, page } = web);
    await web.issue('eve', 'auditor');
    await web.issue('ann');
  });
  afterAll(() => web?.stop());

  test('a wrong token is refused, and the link signs in and leaves the address', async () => {
    await visit('/nodes');
    await page.getByLabel('Token').fill('wrong');
    await page.keyboard.press('Enter');
    await sees('may have been revoked', page.getByRole('alert'));
    await visit('token=token-of-eve');
    await sees('Signed in as eve');
    await until(() => hash() === '#/queues');
    await sees('no running nodes');
  });

  test('the queue tree follows the cluster, with use, demand, guarantee and maximum', async () => {
    await rig.configure(yaml(50));
    const resources = { memory: '64Gi', vcores: 32, gpu: 4 };
    for (const node of ['gpu-1', 'gpu-2'])
      await rig.heartbeat(node, { resources, agent: true, attributes: { note: markup } });
    await submit('sweep', 'vision', { count: 9, resources: { gpu: 1 } });
    await submit('half', 'speech', { resources: { 'gpu[3]': 0.5 }, command: ['work'] }, { name: markup });
    earlier = (await rig.call('cluster.get', { settled: true })).seq;
    await row('vision').getByRole('img', { name: 'Uses 6, of which 2 borrowed' }).waitFor();
    expect(await cellsOf('vision')).toEqual(['vision', '', '6', '3', '4', '6', '1']);
  });

  test('a node shows who has each GPU', async () => {
    await visit('/nodes');
    await page.getByRole('img', { name: 'GPU 3: 0.5 for half of ann' }).click();
    await sees('share 0.5', section('GPUs'));
    await until(
      async () => (await page.getByRole('grid').getByRole('img', { name: 'for sweep' }).count()) === 6,
    );
    await sees(markup, page.getByRole('complementary'));
  });

  test('an app shows why it waits, and its story', async () => {
    await submit('giant', 'speech', { resources: { gpu: 5 } });
    await visit('/apps');
    await sees('No node is large enough', row('giant'));
    await sees(markup, row('half'));
    await row('sweep').getByRole('gridcell').nth(1).click();
    await sees('queue-max', section('Why it waits'));
    await sees('User ann submitted app sweep', section('Story'));
  });

  test('the configuration shows what each version changed', async () => {
    await rig.configure(yaml(60), { comment: markup });
    await visit('/configuration?id=2');
    await sees(/capacity: 60%/, page.locator('ins'));
    await sees(/capacity: 50%/, page.locator('del'));
    await sees(markup, page.getByRole('complementary'));
  });

  test('reservations show their slots', async () => {
    const [arrival, deadline] = [5, 7].map((hours) => new Date(Date.now() + hours * 3_600_000).toISOString());
    const stages = [{ resources: { gpu: 1 }, count: 2, duration: '1h' }];
    await rig.call('reservation.create', { id: 'nightly', queue: 'speech', arrival, deadline, stages });
    await visit('/reservations');
    await sees('starts in', row('nightly'));
    await row('nightly').click();
    await sees(/2 × .*1 gpu/, section('Slots'));
  });

  test('usage is charted, and its sums are those of one report', async () => {
    const at = new Date().toISOString();
    await visit(`/usage?at=${at}`);
    await page.getByRole('figure', { name: 'GPUs in use' }).locator('.recharts-rectangle').first().waitFor();
    const [{ hours }] = (await rig.call('audit.usage', { to: at, queue: 'vision' })).rows;
    const [, shown, , , , started] = await cellsOf('vision');
    expect(Math.abs(Number(shown) - hours.gpu)).toBeLessThan(0.001);
    expect(started).toBe('1');
  });

  test('the log comes newest first, filtered, and leads to a moment', async () => {
    await visit('/events');
    await page.getByLabel('Type').fill('app.submitted');
    await until(async () => (await page.getByRole('row').count()) === 4);
    expect(await page.getByRole('row').allTextContents()).toEqual(
      ['Position', 'giant', markup, 'sweep'].map((text) => expect.stringContaining(text)),
    );
    const [position] = await cellsOf('sweep');
    await row('sweep').getByRole('gridcell').nth(1).click();
    await page.getByRole('link', { name: 'Go to this moment' }).click();
    await row('giant').waitFor({ state: 'detached' });
    expect(hash()).toBe(`#/events?type=app.submitted&id=${position}&at=${position}`);
  });

  test('an open event tells its causes, and leaves the filters uncovered', async () => {
    await page.setViewportSize({ width: 1200, height: 400 });
    await visit(`/events?id=${earlier}`);
    await sees(`The causes of event ${earlier}`, section('Story'));
    const [filter, table] = [
      await page.getByLabel('Workflow').boundingBox(),
      await row('Position').boundingBox(),
    ];
    await page.setViewportSize({ width: 1500, height: 800 });
    expect(filter!.y + filter!.height).toBeLessThanOrEqual(table!.y);
  });

  test('a typed time is read as on the command line', async () => {
    await visit('/apps');
    const field = page.getByLabel('Exact time');
    await field.fill('03/04/2025');
    await field.press('Enter');
    const problem = await until(() => field.evaluate((input: HTMLInputElement) => input.validationMessage));
    expect(problem).toContain('2025-03-04 or 2025-04-03');
    await field.fill('13.11.2025 9am');
    await field.press('Enter');
    await until(() => hash() === '#/apps?at=2025-11-13T09:00:00.000Z');
  });

  test('the moment in the address holds for every view, also after a reload', async () => {
    const open = (name: string) => page.getByRole('navigation').getByRole('link', { name }).click();
    await visit(`/apps?at=${earlier}`);
    await page.reload();
    await row('sweep').waitFor();
    expect(await row('giant').count()).toBe(0);
    await open('Configuration');
    await sees('Version 1 is in force');
    await open('Reservations');
    await sees('No reservations');
    await open('Queues');
    await row('vision').getByRole('img', { name: 'of which 2 borrowed' }).waitFor();
    expect(hash()).toBe(`#/queues?at=${earlier}`);
    await visit('/apps?at=soon');
    await sees('must be a position in the log', page.getByRole('alert'));
  });

  test('the keyboard moves the slider, switches views and opens rows', async () => {
    await visit('/queues');
    await page.keyboard.press('2');
    await row('gpu-1').waitFor();
    await page.keyboard.press('t');
    await page.keyboard.press('Home');
    await sees('No nodes');
    const [first] = (await rig.call('audit.log', { limit: 1 })).events;
    expect(hash()).toBe(`#/nodes?at=${first.at}`);
    await page.keyboard.press('End');
    await row('gpu-1').waitFor();
    for (const key of ['g', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('complementary', { name: 'Node gpu-2' }).waitFor();
    await page.keyboard.press('Escape');
    await page.getByRole('grid').and(page.locator(':focus')).waitFor();
    expect(hash()).toBe('#/nodes');
  });

  test('a long list is fetched page by page, and only the rows in sight are drawn', async () => {
    const ids = Array.from({ length: 220 }, (_, place) => `many-${place}`);
    await Promise.all(ids.map((id) => rig.call('app.submit', { id, queue: 'speech', open: true }, 'bob')));
    await visit('/apps?user=bob&sort=name');
    await sees('The first 200 apps');
    await page.getByRole('grid').press('End');
    await sees('220 apps');
    await page.getByRole('grid').press('End');
    await row('many-99').waitFor();
    expect(await page.getByRole('row').count()).toBeLessThan(40);
  });

  test('dark follows the system until it is switched', async () => {
    const ground = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await ground();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await ground()).not.toBe(light);
    await page.getByRole('button', { name: 'Theme' }).click();
    expect(await ground()).toBe(light);
  });

  test('a node shows its problem and limits, and a container its usage, live and at its end', async () => {
    const node = {
      agent: true,
      attributes: { pool: 'cpu' },
      features: ['stats'],
      runsFor: ['ann'],
      enforces: { memory: 'cgroup', gpus: 'none' },
    };
    await rig.heartbeat('cpu-1', node);
    await submit('greedy', 'speech', { command: ['work'], attributes: node.attributes });
    const [{ id }] = await rig.containersOf('greedy');
    await rig.heartbeat('cpu-1', { ...node, accepting: false, problem: markup });
    await visit('/nodes?state=not+accepting');
    await sees(markup, row('not accepting'));
    await row('cpu-1').click();
    await sees('only for admins, ann', page.getByRole('complementary'));
    await sees(markup, page.getByRole('complementary'));
    expect(await section('What it enforces').getByRole('cell').allTextContents()).toEqual([
      'memory',
      'cgroup',
      'gpus',
      'not enforced',
    ]);

    const usage = { peakMemory: 900, cpuSeconds: 3, memory: 700, vcores: 1 };
    const found = { output: [], notes: [`note ${markup}`], offset: 1, done: true };
    rig.nats.subscribe('allot.v1.output.cpu-1', {
      callback: (_, message) => message.respond(JSON.stringify({ ok: true, usage, found })),
    });
    await visit('/apps?id=greedy');
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('Token').fill('token-of-ann');
    await page.keyboard.press('Enter');
    await sees('700 MiB', section(/^Usage/));
    await sees(`note ${markup}`, section(/^Output/));
    await rig.report('cpu-1', {
      finished: [{ id, reason: 'out-of-memory', usage: { ...usage, peakMemory: 2048 } }],
    });
    await sees('2 GiB', section(/^Usage/));
    const colorOf = (state: string) =>
      page.evaluate(`getComputedStyle(document.querySelector('[data-state=${state}]')).color`);
    await page.locator('[data-state=failed]').first().waitFor();
    expect(await colorOf('out-of-memory')).toBe(await colorOf('failed'));
  });

  test('a retry in its pause is a reason to wait', async () => {
    await rig.heartbeat('cpu-1', { agent: true, attributes: { pool: 'cpu' } });
    await submit('flaky', 'speech', { command: ['work'], attributes: { pool: 'cpu' }, retries: 2 });
    const fail = async () =>
      rig.report('cpu-1', { finished: [{ id: (await rig.containersOf('flaky'))[0].id, exitCode: 1 }] });
    await fail();
    const { seq } = await fail();
    await visit('token=token-of-eve');
    await sees('Signed in as eve');
    await visit(`/apps?id=flaky&at=${seq}`);
    await sees('retry-delay', section('Why it waits'));
    await sees('1 to retry', section('Tasks'));
  });

  test('a user reads their own output, and not the past', async () => {
    const [{ node }] = await rig.containersOf('half');
    // The second piece starts inside a character.
    const bytes = Buffer.from(`é ${markup}`);
    rig.nats.subscribe(`allot.v1.output.${node}`, {
      callback: (_, message) => {
        const { from = 0 } = message.json<any>();
        const piece = from === 0 ? bytes.subarray(0, 1) : bytes.subarray(from);
        const output = [{ stream: 'stdout', data: piece.toString('base64') }];
        const found = { output, offset: from + piece.length, done: from > 0 };
        message.respond(JSON.stringify({ ok: true, found }));
      },
    });
    await visit('/apps?id=half');
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('Token').fill('token-of-ann');
    await page.keyboard.press('Enter');
    await sees(`é ${markup}`, section(/^Output/));
    await sees('Only admins and auditors may read the past.');
    expect(await slider().isDisabled()).toBe(true);
    await visit(`/queues?at=${earlier}`);
    await sees('You may not see this');
    await page.getByRole('button', { name: 'Return to the present' }).click();
    await row('vision').waitFor();
  });

  test('an outage keeps the last answer, and a revoked token signs out', async () => {
    await page.context().setOffline(true);
    await sees('This may be out of date');
    expect(await row('vision').count()).toBe(1);
    await rig.call('credential.revoke', { kind: 'user', name: 'ann' });
    await page.context().setOffline(false);
    await sees('may have been revoked');
    expect(await page.evaluate("localStorage.getItem('allot.token')")).toBeNull();
  });

  test('all of that asked only the gateway, and met no fault', () => {
    expect([...web.requested]).toEqual([web.origin]);
    expect(web.faults).toEqual([]);
  });
});
