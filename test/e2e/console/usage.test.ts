import { readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { allot, until } from '../../support/allot-process';
import { describeInBrowser } from '../../support/browser';
import { ConsoleRig } from '../../support/console-rig';

const yaml = `
root: {userLimit: none}
queues:
  ml:
    capacity: 50%
    budget: {hours: {gpu: 100}, per: month}
    queues:
      speech: {capacity: 25%}
      vision:
        capacity: 75%
        userBudget: {hours: {gpu: 10}, per: month}
        userMax: {memory: 2Ti, gpu: 32}
        maxRuntime: 2d
        defaultPerGpu: {memory: 16Gi}
  booked: {capacity: 50%, reservable: true}
`;
const [hourMs, dayMs] = [3_600_000, 86_400_000];
const iso = (ms: number) => new Date(ms).toISOString();

describeInBrowser("the console's usage, queues and reservations", () => {
  let web: ConsoleRig;
  /** It begins while the jobs run, and ends after them. */
  let period: { from: string; to: string };

  /** In the browser's zone. */
  const cli = async (...args: string[]) => {
    const run = await allot(args, { ...web.rig.variables, TZ: 'UTC' });
    expect(run).toMatchObject({ status: 0 });
    return run;
  };
  const flags = () => ['--from', period.from, '--to', period.to];
  const visitUsage = async (more = '') => {
    await web.visit(`/usage?from=${period.from}&to=${period.to}${more}`);
    await web.page.locator(`[aria-busy=false] time[datetime="${period.from}"]`).waitFor();
  };
  const saved = async (name: string) => {
    const download = web.page.waitForEvent('download', { timeout: 0 });
    await web.page.getByRole('button', { name }).click();
    return readFileSync(await (await download).path(), 'utf8');
  };
  const names = () => web.page.locator('[role=row] > [role=gridcell]:first-child').allTextContents();
  const lists = (...wanted: string[]) => until(async () => (await names()).join() === wanted.join());
  const sortBy = (name: string) => web.page.getByRole('columnheader').getByRole('button', { name }).click();

  beforeAll(async () => {
    web = await ConsoleRig.start();
    const { rig } = web;
    await rig.configure(yaml);
    for (const node of ['gpu-1', 'gpu-2'])
      await rig.heartbeat(node, { resources: { memory: '4Ti', vcores: 64, gpu: 32 } });
    const submit = (id: string, user: string, queue: string, gpu: number, ...tags: string[]) =>
      rig.call('app.submit', { id, queue, tags, tasks: [{ resources: { gpu, memory: '1Ti' } }] }, user);
    await submit('small', 'ann', 'speech', 4, 'workflowid:=1+1');
    await submit('large', 'bob', 'vision', 24);
    const usedOver = (hours: number, body = {}) =>
      until(async () => {
        const reply = await rig.call('audit.usage', body);
        return reply.rows.length === 2 && reply.rows[1].hours.gpu > hours && (reply.to as string);
      });
    const from = await usedOver(0.002);
    await usedOver(0.002, { from });
    for (const id of ['small', 'large']) await rig.call('app.kill', { id });
    period = { from, to: (await rig.call('audit.usage')).to };
    await web.signIn('eve', 'auditor');
  });
  afterAll(() => web?.stop());

  test("a period's totals are the command line's, and come with the chart in one request", async () => {
    const asked: string[] = [];
    web.page.on('request', (request) => request.url().endsWith('audit.usage') && asked.push(request.url()));
    await visitUsage();
    await web.page
      .getByRole('figure', { name: 'GPUs in use' })
      .locator('.recharts-rectangle')
      .first()
      .waitFor();
    const [speech, vision] = (await cli('audit', 'usage', ...flags(), '--json')).json().rows;
    const shown = (hours: number) => String(Number(hours < 1 ? hours.toPrecision(3) : hours.toFixed(2)));
    for (const { name, gpuHours } of [speech, vision]) {
      const cells = [name.slice(5), shown(gpuHours.held), '–', '–', shown(gpuHours.unmeasured)];
      expect((await web.cellsOf(name.slice(5))).slice(0, 5)).toEqual(cells);
    }
    await web.sees(shown(speech.hours.gpu + vision.hours.gpu), web.section('Totals'));
    expect(await names()).toEqual(['ml.vision', 'ml.speech']);
    await sortBy('Queue');
    await lists('ml.speech', 'ml.vision');
    expect(asked).toHaveLength(1);
  });

  test("the CSV file is the command line's, and a formula in it stays text", async () => {
    await visitUsage('&by=workflow');
    await web.row('=1+1').waitFor();
    const file = await saved('Save CSV');
    expect(file).toBe((await cli('audit', 'usage', ...flags(), '--by', 'workflow', '--csv')).stdout);
    expect(file).toContain("\n'=1+1,");
  });

  test("the audit report is the command line's", async () => {
    await visitUsage('&by=workflow');
    const folder = await mkdtemp(join(tmpdir(), 'allot-report-'));
    try {
      const file = join(folder, 'report.html');
      const [page] = await Promise.all([
        saved('Save audit report'),
        cli('audit', 'report', ...flags(), file),
      ]);
      const undated = (html: string) => html.replace(/Written<.*?\d\d:\d\d:\d\d/, '');
      expect(undated(page)).toBe(undated(readFileSync(file, 'utf8')));
      expect(page).toContain('The log passed verification');
    } finally {
      await rm(folder, { recursive: true });
    }
  });

  test('presets and typed times go into the address, and mean what they do on the command line', async () => {
    const bounds = () =>
      web.page
        .locator('.usage time')
        .evaluateAll((times) => times.map((time) => time.getAttribute('datetime')));
    await web.page.getByLabel('Preset').selectOption('Last month');
    await web.sees('Nothing ran in this period');
    expect(web.hash()).toBe('#/usage?by=workflow&period=last-month');
    const { from, to } = (
      await cli('audit', 'usage', '--from', 'last month', '--to', 'last month', '--json')
    ).json();
    expect(await bounds()).toEqual([from, to]);

    const type = async (label: string, text: string) => {
      await web.page.getByLabel(label, { exact: true }).fill(text);
      await web.page.keyboard.press('Enter');
    };
    await type('From', '03/04/2025');
    await web.sees('2025-03-04 or 2025-04-03', web.page.getByRole('alert'));
    await web.page.getByLabel('To', { exact: true }).fill('31.3.2025');
    await type('From', '2025-03');
    await until(async () => (await bounds()).join() === '2025-03-01T00:00:00.000Z,2025-04-01T00:00:00.000Z');
    expect(web.hash()).toBe('#/usage?by=workflow&from=2025-03&to=31.3.2025');
  });

  test("budgets are the command line's, and a queue leads to its limits, version and usage", async () => {
    await web.visit('/queues?id=root.ml.vision');
    const budgets = web.section('Budgets');
    await web.sees('bob', budgets);
    const lines = (await cli('queues')).stdout.split('\n').filter((line) => line.includes(' a month'));
    const printed = lines.map((line) => line.split(/ {2,}/).slice(3, 6)).reverse();
    const rows = await budgets.locator('tbody tr').allInnerTexts();
    expect(rows.map((row) => row.split('\t').slice(2, 5))).toEqual(printed);
    expect(printed.map(([budget]) => budget)).toEqual(['10 h a month', '100 h a month']);
    for (const text of ['2 TiB, 32 gpu', '16 GiB', '2d'])
      await web.sees(text, web.section('Limits and defaults'));
    await web.page.getByRole('link', { name: 'version 1' }).first().waitFor();
    await web.page.getByRole('link', { name: 'Hours by user' }).click();
    await lists('bob');
    expect(web.hash()).toBe('#/usage?queue=root.ml.vision&by=user');
  });

  test('queues sort among their siblings, and a search keeps the way to what it finds', async () => {
    await web.visit('/queues');
    await lists('root', 'ml', 'speech', 'vision', 'booked');
    await sortBy('Guarantee');
    await lists('root', 'ml', 'vision', 'speech', 'booked');
    await sortBy('Queue');
    await lists('root', 'booked', 'ml', 'speech', 'vision');
    await web.page.getByRole('searchbox').fill('VIS');
    await lists('root', 'ml', 'vision');
  });

  test('a recurring reservation is drawn at each occurrence, at its local time all year', async () => {
    const startMs = Math.floor(Date.now() / dayMs + 2) * dayMs + 10 * hourMs;
    const book = (id: string, fromMs: number, seconds: number, more: object) => {
      const [arrival, deadline] = [iso(fromMs), iso(fromMs + 1000 * seconds)];
      const stages = [{ resources: { gpu: 1 }, duration: seconds }];
      return web.rig.call('reservation.create', { id, queue: 'booked', arrival, deadline, stages, ...more });
    };
    await book('weekly', startMs, 3600, { every: '7d', timeZone: 'Europe/Berlin' });
    await book('hourly', startMs + hourMs, 600, { every: '1h' });
    const window = { at: iso(startMs + dayMs), until: iso(startMs + 2 * dayMs), reason: 'new cables' };
    await web.rig.call('node.update', { id: 'gpu-2', drain: true, ...window });
    const bars = (id: string) => web.row(id).locator('.timeline i[data-state]');
    const starts = async (id: string) =>
      (await bars(id).evaluateAll((all) => all.map((bar) => bar.getAttribute('data-start')))).map(Number);

    await web.visit(`/reservations?span=1y&start=${iso(startMs - hourMs)}`);
    await web.sees('new cables', web.section('Maintenance'));
    await web.row('weekly').locator('.maintenance').waitFor();
    const [{ slots }] = (await cli('reservations', '--json')).json().reservations;
    const drawn = await starts('weekly');
    expect([drawn.length, drawn[0]]).toEqual([53, Date.parse(slots[0].start)]);
    const clocks = (timeZone: string) =>
      new Set(drawn.map((atMs) => new Date(atMs).toLocaleTimeString('en', { timeZone }))).size;
    expect([clocks('Europe/Berlin'), clocks('UTC')]).toEqual([1, 2]);
    expect(await bars('hourly').getAttribute('title')).toContain('every 1h; a shorter range');

    await web.page.getByLabel('Length of the timeline').selectOption('6 hours');
    await until(async () => (await starts('hourly')).length === 4);
    await web.page.getByRole('button', { name: 'Later' }).click();
    await until(async () => (await starts('hourly')).length === 6);
    expect(await starts('weekly')).toEqual([]);

    await sortBy('Reservation');
    await lists('hourly', 'weekly');
    await web.page.getByRole('searchbox').fill('week');
    await lists('weekly');
  });

  test('a user gets their own usage, and no audit report', async () => {
    await web.signIn('ann');
    await visitUsage('&by=user');
    await web.sees('Only the work of ann');
    await lists('ann');
    expect(await web.page.getByRole('button', { name: 'Save audit report' }).count()).toBe(0);
    await expect(web.rig.call('audit.report', { id: 'mine' }, 'ann')).rejects.toThrow('forbidden');
    expect(web.faults).toEqual([]);
  });
});
