import { hashSync } from 'bcryptjs';
import type { Locator } from 'playwright-core';
import { hashOfToken } from '#client/home/token';
import { until } from '../../support/allot-process';
import { describeInBrowser } from '../../support/browser';
import { ConsoleRig } from '../../support/console-rig';

const yaml = (retention: string, speech: number) => `
root: {userLimit: none}
retention: {age: ${retention}}
preemption: {grace: 0, interval: 0.1}
queues:
  vision: {capacity: ${100 - speech}%, userBudget: {hours: {gpu: 500}, per: month}, userMax: {gpu: 6}}
  speech: {capacity: ${speech}%}
`;

describeInBrowser('finding things in the console', () => {
  let web: ConsoleRig;
  const json = async (...args: string[]) => JSON.parse((await web.cli(...args, '--json')).stdout);
  const submit = (id: string, user: string, queue: string, task: object, more = {}) =>
    web.rig.call('app.submit', { id, queue, tasks: [task], ...more }, user);
  /** Waits until the table's first column is this. */
  async function lists(expected: string[]) {
    expect(expected).not.toEqual([]);
    const rows = web.page.getByRole('grid').getByRole('rowgroup').getByRole('row');
    const shown = () =>
      rows.evaluateAll((all) =>
        all.map((row) => row.querySelector('[role=gridcell]:not(.check)')!.textContent.trim()),
      );
    await until(async () => (await shown()).join() === expected.join());
  }
  async function listsAs(...args: string[]) {
    const { apps } = await json('apps', '--archived', ...args);
    await lists(apps.map(({ id, name }: any) => (name === id ? id : `${name} ${id}`)));
    return apps.map(({ id }: any) => id);
  }
  const hrefOf = (name: string | RegExp, within: Locator) =>
    within.getByRole('link', { name, exact: true }).first().getAttribute('href');

  beforeAll(async () => {
    web = await ConsoleRig.start();
    const { rig } = web;
    await rig.configure(yaml('0', 25));
    await rig.heartbeat('gpu-1', { agent: true, resources: { memory: '64Gi', vcores: 32, gpu: 4 } });
    const task = {
      command: ['train', 'two words'],
      resources: { memory: '4Gi', vcores: 2, gpu: 1 },
      maxRuntime: '2h',
    };
    await submit('old', 'ann', 'vision', task, { name: 'Zebra 100%' });
    const [{ id }] = await rig.containersOf('old');
    const usage = { peakMemory: 900, cpuSeconds: 30, runSeconds: 20, gpuUtilization: 45, peakGpuMemory: 512 };
    await rig.report('gpu-1', { finished: [{ id, exitCode: 0, usage }] });
    await until(async () => (await rig.call('app.list')).apps.length === 0);
    await rig.configure(yaml('1h', 25));
    await submit('hog', 'ann', 'vision', { count: 4, resources: { gpu: 1 } }, { after: ['old'] });
    await submit('later', 'bob', 'speech', { resources: { vcores: 1 } }, { after: ['hog'] });
    await submit('giant', 'ann', 'vision', { resources: { gpu: 5 } });
    await web.signIn('ann');
  });
  afterAll(() => web?.stop());

  test('a user lands on their own apps, newest first, the archived one too', async () => {
    expect(await listsAs('--user', 'ann')).toEqual(['giant', 'hog', 'old']);
    expect(web.hash()).toBe('#/apps?user=ann');
  });

  test('the list sorts and searches as the command line does, and asks nothing for each row', async () => {
    const asked: string[] = [];
    web.page.on('request', (request) => asked.push(request.url()));
    await web.page.getByRole('link', { name: "Everybody's" }).click();
    await web.page.getByRole('columnheader', { name: 'App' }).getByRole('button').click();
    expect(await listsAs('--sort', 'name')).toEqual(['giant', 'hog', 'later', 'old']);
    await web.sees('A dependency has not ended', web.row('later'));
    await web.page.getByRole('searchbox', { name: 'Search' }).fill('zebra 0%');
    expect(await listsAs('--search', 'zebra 0%')).toEqual(['old']);
    expect(asked.filter((url) => url.endsWith('app.why'))).toEqual([]);
  });

  test('an archived app opens with its command, its usage against its ask, and its dependents', async () => {
    await web.visit('/apps?id=old');
    const shown = (await web.cli('show', 'old')).stdout;
    const usage = web.section(/^Usage/);
    await web.sees('2h00m', usage);
    const [memory, cpu, gpus, gpuMemory] = await usage.locator('tbody tr').allInnerTexts();
    const [, cpuTime, peak, busy, gpuPeak] = / (\d+s) +(\d+ MiB) +(\d+%) +(\d+ MiB)/.exec(shown)!;
    expect(shown).toContain('4 GiB, 2 vcores, 1 gpu');
    expect(memory).toMatch(new RegExp(`4 GiB\\s+${peak} at its peak`));
    expect(cpu).toMatch(new RegExp(`2 vcores\\s+${cpuTime} of CPU time, 1.5 cores on average`));
    expect(gpus).toMatch(new RegExp(`1 gpu\\S*\\s+${busy} busy`));
    expect(gpuMemory).toContain(gpuPeak);
    await web.sees(/Command +(.*)/.exec(shown)![1]!, web.section('Tasks'));
    await web.section('Apps that depend on it').getByRole('link', { name: 'hog' }).click();
    expect(await hrefOf('old', web.section('Depends on'))).toBe('#/apps?id=old');
    const { apps } = await json('apps', '--after', 'hog');
    expect(await hrefOf('later', web.section('Apps that depend on it'))).toBe(`#/apps?id=${apps[0].id}`);
  });

  test('a waiting app shows its reason, its place in line and its outlook', async () => {
    await web.visit('/apps?id=giant');
    const { reasons, ahead, noEstimate } = await json('why', 'giant');
    const why = web.section('Why it waits');
    await web.sees(reasons[0].message, why);
    await web.sees(`${ahead} ask`, why);
    await web.sees(noEstimate.message, why);
  });

  test("a user's page shows what they use, wait for and may have", async () => {
    await web.visit('/apps?user=ann');
    await web.row('hog').getByRole('link', { name: 'ann' }).click();
    const { queues } = await json('queues');
    const { users, userBudget } = queues.find(({ path }: any) => path === 'root.vision');
    const limits = web.section('Queues and limits').getByRole('cell');
    await limits.first().waitFor();
    expect(await limits.allTextContents()).toEqual(
      ['vision', `${users.ann.used.gpu} gpu`, `${users.ann.pending.gpu} gpu`, '6 gpu (userMax)'].map((text) =>
        expect.stringContaining(text),
      ),
    );
    await web.sees(`of ${userBudget.hours.gpu} h a month`, web.section('Budgets'));
    expect(await hrefOf('hog', web.section('Running apps'))).toBe('#/apps?id=hog');
    expect(await hrefOf('giant', web.section('Pending apps'))).toBe('#/apps?id=giant');
  });

  test('a user is offered no story or log that they may not read', async () => {
    await web.visit('/apps?id=hog');
    await web.section('Story').getByRole('listitem').first().waitFor();
    for (const [address, shown] of [
      ['/nodes?id=gpu-1', 'Runs commands'],
      ['/queues?id=root.vision', 'Settings in force'],
      ['/configuration?id=1', 'Applied by'],
    ] as const) {
      await web.visit(address);
      await web.sees(shown);
      expect(await web.section('Story').or(web.page.getByText('Its events')).count()).toBe(0);
    }
  });

  test('the causes of a preemption lead to the version and the setting behind it', async () => {
    await web.rig.call('app.kill', { id: 'giant' });
    const { version } = await web.rig.configure(yaml('1h', 50));
    await submit('owed', 'bob', 'speech', { resources: { gpu: 1 } });
    const warned = await until(
      async () => (await web.rig.call('audit.log', { type: 'container.warned' })).events[0],
    );
    await web.signIn('eve', 'auditor');
    await until(() => web.hash() === '#/queues');
    await web.visit(`/events?id=${warned.seq}`);
    const { chapters } = await json('audit', 'explain', 'event', String(warned.seq));
    const story = web.section('Story');
    expect(await hrefOf(/guarantee of root.speech/, story)).toBe(`#/configuration?id=${version}`);
    expect(await story.locator('li > span').allTextContents()).toEqual(
      chapters.flatMap(({ sentences }: any) => sentences.map(({ text }: any) => text)),
    );
    expect(await hrefOf(`event ${warned.cause}`, story)).toBe(`#/events?id=${warned.cause}`);

    await web.visit('/apps?id=hog');
    for (const [name, href] of [
      ['owed', 'apps?id=owed'],
      ['bob', 'users?id=bob'],
      ['gpu-1', 'nodes?id=gpu-1'],
      ['root.speech', 'queues?id=root.speech'],
      [`Version ${version}`, `configuration?id=${version}`],
    ] as const)
      expect(await hrefOf(name, story)).toBe(`#/${href}`);
  });

  test('the log takes a range of time, and searches', async () => {
    const positions = async (...args: string[]) =>
      (await json('audit', 'log', ...args)).events.map(({ seq }: any) => String(seq)).reverse();
    const [, from, to] = (await web.rig.call('audit.log', { type: 'app.submitted' })).events.map(
      ({ at }: any) => at,
    );
    await web.visit('/events');
    for (const [label, time] of [
      ['From', from],
      ['To', to],
    ]) {
      const field = web.page.getByLabel(label, { exact: true });
      await field.fill(time);
      await field.press('Enter');
      await until(() => web.hash().includes(`${label.toLowerCase()}=`));
    }
    await lists(await positions('--from', from, '--to', to));
    await web.page.getByRole('button', { name: 'Any time' }).click();
    await web.page.getByRole('searchbox', { name: 'Search' }).fill('ZEBRA');
    await lists(await positions('--search', 'ZEBRA'));
    expect(await hrefOf('ann', web.row('Zebra'))).toBe('#/users?id=ann');
    expect(web.faults).toEqual([]);
  });

  test.each(['otto', 'ann', 'admin'])(
    "an auditor called %s sees an archived app's tasks, and not its command",
    async (name) => {
      const token = `token-of-auditor-${name}`;
      const secrets = { passwordHash: hashSync('unused', 4), tokenHash: hashOfToken(token) };
      await web.rig.call('credential.issue', { kind: 'auditor', name, ...secrets });
      const page = await web.newPage();
      await web.visit(`token=${token}`, page);
      await page.getByText(`Signed in as ${name}`).waitFor({ state: 'attached' });
      const described = page.waitForResponse('**/api/app.describe');
      await web.visit('/apps?id=old', page);
      expect(await (await described).text()).not.toContain('two words');
      const tasks = page.getByRole('region', { name: 'Tasks' });
      await web.sees('4 GiB, 2 vcores, 1 gpu', tasks);
      await web.sees('Only its owner', tasks);
      await page.close();
    },
  );
});
