import type { Page } from 'playwright-core';
import { until } from '../../support/allot-process';
import { describeInBrowser } from '../../support/browser';
import { ConsoleRig } from '../../support/console-rig';
import { StallingProxy } from '../../support/stalling-proxy';

describeInBrowser("the console's shell", () => {
  let web: ConsoleRig;
  beforeAll(async () => {
    web = await ConsoleRig.start('admin');
    await web.rig.heartbeat('big', { resources: { memory: 3735553, vcores: 8 } });
  });
  afterAll(() => web?.stop());

  test('a large sum reads as on the command line, in the tiles and in a panel', async () => {
    const [sum] = /3\.56 TiB, 8 vcores/.exec((await web.cli('nodes')).stdout)!;
    await web.visit('/queues');
    await web.sees('of 3.56 TiB');
    await web.visit('/nodes?id=big');
    await web.sees(sum, web.page.getByRole('definition'));
  });

  describe('a table', () => {
    const namesAre = (...names: string[]) =>
      until(async () => {
        const cells = web.page.locator('[role=rowgroup] [role=row] > :first-child');
        return (await cells.allTextContents()).join() === names.join();
      });

    test('sorts by a title, with numbers in their order, and keeps that in the address', async () => {
      for (const name of ['b-10', 'B-9']) await web.issue(name);
      await web.visit('/credentials');
      const title = web.page.getByRole('columnheader', { name: 'Name' });
      await title.getByRole('button').press('Enter');
      await namesAre('admin', 'B-9', 'b-10');
      await title.getByRole('button').press('Enter');
      await namesAre('b-10', 'B-9', 'admin');
      await web.page.reload();
      await namesAre('b-10', 'B-9', 'admin');
      expect(await title.getAttribute('aria-sort')).toBe('descending');
    });

    test('ticks rows by key and by click, without opening them', async () => {
      for (const id of ['w', 'x', 'y', 'z']) await web.rig.call('app.submit', { id, open: true });
      await web.visit('/apps');
      await web.page.getByLabel('Select w').waitFor();
      const ticked = () => web.page.getByRole('row', { selected: true }).count();
      const counts = [];
      for (const key of ['Space', 'Shift+ArrowDown', 'Control+a', 'Space']) {
        await web.page.getByRole('grid').press(key);
        counts.push(await ticked());
      }
      expect(counts).toEqual([1, 2, 4, 3]);
      for (let click = 0; click < 2; click++) await web.page.getByLabel('Select all').click();
      expect(await ticked()).toBe(0);
      await web.page.getByLabel('Select z').click();
      await web.page.getByLabel('Select x').click({ modifiers: ['Shift'] });
      expect([await ticked(), web.hash()]).toEqual([3, '#/apps']);
    });
  });

  describe('by keyboard', () => {
    const focusIsOn = (selector: string) => web.page.locator(`${selector}:focus`).waitFor();

    test('the first stop skips the menu, and a closed panel leaves the focus on the table', async () => {
      await web.visit('/nodes');
      await web.page.reload();
      await web.row('big').waitFor();
      for (const key of ['Tab', 'Enter', 'Tab']) await web.page.keyboard.press(key);
      await focusIsOn('main *');
      await web.visit('/nodes?id=big');
      await web.page.reload();
      await web.row('big').waitFor();
      await focusIsOn('.panel');
      await web.page.keyboard.press('Escape');
      await focusIsOn('[role=grid]');
      await web.page.keyboard.press('1');
      await focusIsOn('main');
    });

    test('shortcuts rest in an editor, under a dialog, and when switched off', async () => {
      const { page } = web;
      await web.visit('/queues');
      for (const html of [
        '<p contenteditable></p>',
        '<textarea></textarea>',
        '<p role=dialog tabindex=0></p>',
      ]) {
        await page.evaluate(`document.body.insertAdjacentHTML('beforeend', '${html}')`);
        await page.locator('body > :last-child').press('2');
        await page.evaluate('document.body.lastChild.remove()');
      }
      await page.getByLabel('Shortcuts').uncheck();
      await page.keyboard.press('2');
      expect(await page.evaluate('location.hash')).toBe('#/queues');
      await page.getByLabel('Shortcuts').check();
      await page.keyboard.press('2');
      expect(await page.evaluate('location.hash')).toBe('#/nodes');
    });

    test('on a phone the menu unfolds, and folds when a view is chosen', async () => {
      const menu = web.page.getByRole('navigation', { name: 'Views' });
      await web.page.setViewportSize({ width: 390, height: 700 });
      expect(await menu.isVisible()).toBe(false);
      await web.page.getByRole('button', { name: 'Menu' }).press('Enter');
      await menu.getByRole('link', { name: 'Events' }).press('Enter');
      await menu.waitFor({ state: 'hidden' });
      await web.page.getByRole('heading', { name: 'Events' }).waitFor();
      await focusIsOn('main');
    });
  });

  describe("with the page's clock in the test's hands", () => {
    let page: Page, proxy: StallingProxy;
    const label = () => page.locator('button.live').textContent();
    const shows = (text: string | RegExp) => page.getByText(text).first().isVisible();
    const probes = () => proxy.answered.filter((path) => path.endsWith('cluster.get')).length;

    /** Moves the page's clock until the condition holds, and gives the seconds that took. */
    async function secondsUntil(condition: () => boolean | Promise<boolean>): Promise<number> {
      let seconds = 0;
      await until(async () => {
        if (await condition()) return true;
        await page.clock.runFor(500);
        seconds += 0.5;
      });
      return seconds;
    }

    /** Lets replies arrive, while next to no time passes on the page. */
    const soon = (condition: () => Promise<boolean>) => until(() => page.clock.runFor(1).then(condition));
    const says = (text: string) => async () => (await label()) === text;

    async function open(view: string, text: string): Promise<void> {
      await page.goto(`${proxy.origin}/#/${view}`);
      await soon(async () => (await shows(text)) && (await label()) === 'Live');
    }

    beforeAll(async () => {
      await web.page.close();
      [page, proxy] = await Promise.all([web.newPage(), StallingProxy.before(web.origin)]);
      await page.clock.pauseAt(Date.now());
      await page.goto(`${proxy.origin}/#token=${await web.issue('admin')}`);
    });
    afterAll(() => proxy?.stop());

    test('a gateway that hangs ends "Live" within seconds, and its lost requests do not hold up the recovery', async () => {
      await open('nodes', 'big');
      proxy.stalls = /^\/api/;
      expect(await secondsUntil(says('No contact'))).toBeLessThanOrEqual(7);
      expect(await page.getByRole('alert').textContent()).toContain('This may be out of date');
      expect(await shows('big')).toBe(true);
      await secondsUntil(() => shows('The last answer came 12s ago'));

      await web.rig.heartbeat('newcomer');
      proxy.stalls = undefined;
      const before = probes();
      await secondsUntil(() => !proxy.held.includes('/api/cluster.get'));
      await page.clock.runFor(2000);
      await soon(async () => probes() > before && (await label()) === 'Live' && shows('newcomer'));
      expect(await page.getByRole('alert').count()).toBe(0);
    });

    test('so does a cluster whose process is stopped', async () => {
      const [cluster] = web.rig.processes;
      cluster!.signal('SIGSTOP');
      try {
        expect(await secondsUntil(says('No contact'))).toBeLessThanOrEqual(7);
      } finally {
        cluster!.signal('SIGCONT');
      }
      await soon(says('Live'));
    });

    test('a slow call is no hang, but the answer that it would replace shows its age', async () => {
      await open('events', 'node.registered');
      proxy.stalls = /audit\./;
      for (let round = 0; round < 6; round++) {
        const before = probes();
        await page.clock.runFor(2100);
        await soon(async () => probes() > before);
        await page.clock.runFor(1);
        expect(await label()).toBe('Live');
      }
      expect(await shows(/A newer answer is slow to come. This one came \d+s ago/)).toBe(true);
      expect(proxy.held).toContain('/api/audit.log');
      proxy.stalls = undefined;
    });

    test('a tab that was hidden is neither live nor lost until its first answer', async () => {
      const becomes = (state: string) =>
        page.evaluate(`Object.defineProperty(document, 'visibilityState', { value: '${state}', configurable: true });
          document.dispatchEvent(new Event('visibilitychange', { bubbles: true }))`);
      await open('nodes', 'big');
      await becomes('hidden');
      await secondsUntil(says('Updating'));
      await page.clock.fastForward('10:00');
      expect(await label()).toBe('Updating');
      await becomes('visible');
      await soon(says('Live'));
      expect(web.faults).toEqual([]);
    });
  });
});
