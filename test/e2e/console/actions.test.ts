import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { compareSync } from 'bcryptjs';
import type { Page } from 'playwright-core';
import { describeInBrowser } from '../../support/browser';
import { ConsoleRig } from '../../support/console-rig';

const yaml = `
groups: {leads: [lea]}
admins: [olga]
root: {userLimit: none}
queues:
  lab:
    administer: ['@leads']
    queues:
      vision: {reservable: true, submit: [ann]}
      speech: {}
  etl: {}
`;

describeInBrowser("the console's actions", () => {
  let web: ConsoleRig, page: Page;

  const dialog = () => page.getByRole('dialog');
  const panel = () => page.getByRole('complementary');
  const button = (name: string, within = page.getByRole('main')) =>
    within.getByRole('button', { name, exact: true });
  const json = async (...args: string[]) => (await web.cli(...args, '--json')).json();
  const appsById = async () => Object.fromEntries((await json('apps')).apps.map((app: any) => [app.id, app]));
  const submit = (id: string, queue = 'speech', user = 'ann') =>
    web.rig.call('app.submit', { id, queue, tasks: [{ count: 2, resources: { memory: 512 } }] }, user);
  const offered = () => panel().locator('.actions button').allTextContents();

  async function fill(fields: Record<string, string>) {
    for (const [label, text] of Object.entries(fields))
      await dialog().getByLabel(label, { exact: true }).fill(text);
  }

  async function close() {
    await button('Close', dialog()).click();
    await dialog().waitFor({ state: 'detached' });
  }

  /** Takes an action, which must first say one thing and then report another. */
  async function act(
    name: string,
    fields: Record<string, string>,
    says: string | RegExp,
    reports: string | RegExp,
  ) {
    await button(name).click();
    await fill(fields);
    await web.sees(says, dialog());
    await button(name, dialog()).click();
    await web.sees(reports, dialog().getByRole('status'));
  }

  /** The gateway carries the next such call out, and the page never hears of it. */
  const loseReply = (call: string) =>
    page.route(`**/api/${call}`, (route) => route.fetch().then(() => route.abort()), { times: 1 });

  beforeAll(async () => {
    web = await ConsoleRig.start();
    page = web.page = await web.newPage({ timezoneId: 'Asia/Tokyo' });
    // As on a plain-HTTP origin other than localhost.
    await page.addInitScript('delete Crypto.prototype.subtle; delete Crypto.prototype.randomUUID');
    await web.rig.configure(yaml);
    await web.rig.heartbeat('gpu-1', { resources: { memory: '64Gi', vcores: 64, gpu: 8 } });
    await web.signIn('ann');
  });
  afterAll(() => web?.stop());
  afterEach(() => expect(web.faults).toEqual([]));

  test('an owner moves an app, sets its priority and time limit, and sees the cause of a refusal', async () => {
    await submit('train');
    await web.visit('/apps?id=train');
    await act('Move', { Queue: 'nowhere' }, 'moves train to nowhere', /^Queue: .*nowhere/);
    await fill({ Queue: 'vision' });
    await button('Move', dialog()).click();
    await web.sees('train is in root.lab.vision', dialog());
    await page.keyboard.press('Escape');
    expect(web.hash()).toContain('id=train');
    await act('Set priority', { Priority: '3' }, 'gives train priority 3', 'with priority 3');
    await close();
    await act('Set time limit', { 'Time limit': '2h' }, 'stopped 2h after its start', 'may run for 2h');
    await close();
    expect(await json('show', 'train')).toMatchObject({
      app: { queue: 'root.lab.vision', priority: 3 },
      tasks: [{ maxRuntime: 7200 }],
    });
  });

  test('of several apps, each has its outcome, and those of others are left out', async () => {
    await Promise.all([submit('one'), submit('two'), submit('bobs', 'etl', 'bob')]);
    await web.visit('/apps');
    for (const id of ['one', 'two', 'bobs']) await page.getByLabel(`Select ${id}`).check();
    await button('Set priority').click();
    await web.sees('Left out: 1 selected app', dialog());
    await fill({ Priority: '7' });
    await web.rig.call('app.kill', { id: 'two' });
    await button('Set priority', dialog()).click();
    await web.sees('1 of 2 done', dialog());
    await web.sees(/"two" has ended as killed/, dialog());
    await close();
    await page.getByLabel('Select two').uncheck();
    await page.getByLabel('Select train').check();
    await act('Kill', { Message: 'Wrong data' }, 'ends 2 apps for good', '2 of 2 done');
    await close();
    const killed = { state: 'killed', message: expect.stringContaining('Wrong data') };
    expect(await appsById()).toMatchObject({
      one: { ...killed, priority: 7 },
      train: killed,
      bobs: { state: 'running', priority: 0 },
    });
  });

  test('a rerun whose reply is lost happens once, even on a double click', async () => {
    await web.visit('/apps?id=one');
    await loseReply('app.submit');
    await act('Rerun', { Queue: 'etl' }, /all of one again in your name.*in etl/, 'may have been done');
    await button('Try again', dialog()).dblclick();
    const id = await dialog().getByRole('status').getByRole('link').textContent();
    await close();
    const apps = await appsById();
    expect(Object.keys(apps).sort()).toEqual([id, 'bobs', 'one', 'train', 'two']);
    expect(apps[id!]).toMatchObject({ user: 'ann', queue: 'root.etl', running: 2 });
  });

  test("a recurring reservation is booked once, in the browser's time zone, and given back", async () => {
    await web.visit('/reservations');
    await button('Book').click();
    await dialog().getByLabel('Repeats', { exact: true }).selectOption('1d');
    await fill({ 'Earliest start': 'tomorrow 9am', Length: '2h', 'GPUs each': '1' });
    await web.sees(/1 container of 1 gpu.*09:00.*11:00.*Asia\/Tokyo/, dialog());
    await loseReply('reservation.create');
    await button('Book', dialog()).click();
    await button('Try again', dialog()).click();
    await dialog().getByRole('link').click();
    const arrival = expect.stringContaining('T00:00:00');
    expect((await json('reservations')).reservations).toMatchObject([
      { user: 'ann', every: 86_400, timeZone: 'Asia/Tokyo', arrival },
    ]);
    await act('Give back', {}, 'with all its repeats', 'has ended');
    await close();
    expect((await json('reservations')).reservations).toEqual([]);
  });

  test('each sees only the actions that are theirs, and none works in the past', async () => {
    await submit('live');
    const changes = ['Kill', 'Move', 'Set priority', 'Set time limit'];
    async function open(id: string) {
      const checked = page.waitForResponse(
        (reply) => reply.url().endsWith('access.check') && reply.request().postData()!.includes(id),
      );
      await web.visit(`/apps?id=${id}`);
      await (await checked).finished();
      await web.section('Tasks').waitFor();
    }
    await web.signIn('lea');
    await web.visit('/apps?id=live');
    await button('Kill', panel()).waitFor();
    expect(await offered()).toEqual(changes);
    expect(await page.getByRole('link', { name: 'Credentials' }).count()).toBe(0);
    await open('bobs');
    expect(await offered()).toEqual([]);

    await web.signIn('eve', 'auditor');
    for (const address of ['/apps?id=live', '/nodes?id=gpu-1']) {
      await web.visit(address);
      await web.section('Story').getByRole('listitem').first().waitFor();
      expect(await offered()).toEqual([]);
    }

    await web.signIn('olga');
    await open('one');
    expect(await offered()).toEqual([]);
    await web.visit(`/apps?id=live&at=${await web.rig.head()}`);
    await panel()
      .getByRole('button', { name: 'Kill', description: 'off while the past is shown' })
      .click({ force: true });
    expect([await button('Kill').isDisabled(), await dialog().count()]).toEqual([true, 0]);
  });

  test('an admin drains and revives GPUs and a node, and plans and cancels maintenance', async () => {
    const node = async () => (await json('nodes')).nodes[0];
    await web.visit('/nodes?id=gpu-1');
    await act(
      'Drain GPUs',
      { 'GPU numbers': '2-3', Reason: 'ECC errors' },
      'on GPU 2, 3 of gpu-1 from now',
      'ECC errors',
    );
    await close();
    await act('Revive GPUs', { 'GPU numbers': '2' }, 'ends the drain of GPU 2 of gpu-1', 'GPU 3 from');
    await close();
    await act(
      'Drain',
      { From: 'tomorrow 10:00', Until: 'tomorrow 12:00' },
      /10:00.* until .*12:00/,
      'may still run there',
    );
    await close();
    const gpu3 = { state: 'started', devices: { gpu: [3] }, reason: 'ECC errors', by: 'olga' };
    const [at, until] = ['T01:00', 'T03:00'].map((time) => expect.stringContaining(time));
    expect((await node()).maintenance).toMatchObject([gpu3, { state: 'planned', at, until }]);

    await button('Cancel maintenance').click();
    await dialog().getByLabel('Window').selectOption({ index: 1 });
    await web.sees('cancels the maintenance of the whole node', dialog());
    await button('Cancel maintenance', dialog()).click();
    await close();
    await act('Drain', {}, 'from now until it is revived', 'gpu-1 is draining');
    await close();
    expect(await node()).toMatchObject({ state: 'draining', maintenance: [gpu3] });
    await act('Revive', {}, 'ends the drain of gpu-1', 'stands');
    await close();
    expect(await node()).toMatchObject({ state: 'running', maintenance: [gpu3] });
  });

  test('a credential is issued once, with only its hashes sent, and revoked', async () => {
    const sent: string[] = [];
    page.on('request', (request) => sent.push(request.url() + request.postData()));
    await page.getByRole('link', { name: 'Credentials' }).click();
    await loseReply('credential.issue');
    await act('Issue', { Name: 'carl' }, 'a credential to user carl', 'may have been done');
    await button('Try again', dialog()).click();
    const url = new URL(await dialog().getByLabel('URL, for').inputValue());
    const token = await dialog().getByLabel('Token').inputValue();
    await close();
    const carl = async () =>
      (await json('user', 'list')).credentials.find(({ name }: any) => name === 'carl');
    const whoAmI = () => fetch(`${web.origin}/api/me`, { headers: { authorization: `Bearer ${token}` } });
    expect([url.username, url.host]).toEqual(['user~carl', new URL(web.rig.variables.ALLOT_NATS_URL).host]);
    expect(compareSync(url.password, (await carl()).passwordHash)).toBe(true);
    expect(await (await whoAmI()).json()).toMatchObject({ user: 'carl', kind: 'user' });
    const traces =
      sent.join() + (await page.content()) + (await page.evaluate<string>('JSON.stringify(localStorage)'));
    expect(traces).not.toMatch(new RegExp(`${token}|${url.password}`));

    await web.row('carl').getByText('carl').click();
    await act('Revoke', {}, 'stops working at once', 'is revoked');
    await close();
    expect([await carl(), (await whoAmI()).status]).toEqual([undefined, 401]);
  });

  test('another site can trigger none, though the browser is signed in as an admin', async () => {
    const kill = `${web.origin}/api/app.kill`;
    const request = {
      method: 'POST',
      body: '{"id": "live"}',
      headers: { 'Content-Type': 'application/json', Authorization: 'Bearer token-of-olga' },
    };
    const send = (more: object) =>
      page.evaluate(
        ([url, init]) =>
          fetch(url, init).then(
            ({ type }) => type,
            () => 'failed',
          ),
        [kill, { ...request, ...more }] as const,
      );
    const site = createServer((_, response) =>
      response.setHeader('Content-Type', 'text/html').end(`
        <iframe src="${web.origin}/#/apps?id=live"></iframe>
        <form method="post" enctype="text/plain" action="${kill}"><button name='{"id": "live", "message": "' value='"}'>Send</button></form>
        <a href="${web.origin}/#/apps?id=live&action=kill&confirm=yes">Open</a>`),
    );
    await once(site.listen(0, '127.0.0.1'), 'listening');
    const elsewhere = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
    try {
      await page.goto(elsewhere);
      expect(page.frames()[1]!.url()).toMatch(/^chrome-error:/);
      // Even with the token: the browser asks first, or else drops the header.
      expect(await send({})).toBe('failed');
      await send({ mode: 'no-cors', credentials: 'include' });
      await page.getByRole('button').click();
      await web.sees('Send the header');
      await page.goto(elsewhere);
      await page.getByRole('link').click();
      await button('Kill', panel()).waitFor();
      expect(await dialog().count()).toBe(0);
    } finally {
      site.close().closeAllConnections();
    }
    web.faults.splice(0, Infinity, ...web.faults.filter((fault) => !fault.includes('frame-ancestors')));
    expect((await appsById()).live.state).toBe('running');
    // The same request does work from the console's own origin.
    expect(await send({})).toBe('basic');
    expect((await web.rig.call('app.get', { id: 'live' })).app.state).toBe('killed');
  });

  test('whoever replaces their own credential is signed out, and still sees the new one', async () => {
    await web.visit('/credentials?id=user~olga');
    await act('Replace', {}, 'you are signed out', 'Copy these now');
    await page.locator('.sign-in').waitFor();
    expect(await dialog().getByLabel('Token').inputValue()).toMatch(/^[0-9a-f]{48}$/);
  });
});
