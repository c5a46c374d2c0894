import { source as axe } from 'axe-core';
import { describeInBrowser } from '../../support/browser';
import { ConsoleRig } from '../../support/console-rig';
import { fillWithLongNames, tour, viewports } from '../../support/console-tour';

/** Runs in the page. Only tables and the like may scroll sideways, and nothing may lie over a control. */
const layoutFaults = `(() => {
  const faults = [];
  for (const box of document.querySelectorAll('html, .sidebar, .time-bar, main, .page, .panel'))
    if (box.scrollWidth > box.clientWidth) faults.push((box.className || box.tagName) + ' scrolls sideways');
  for (const control of document.querySelectorAll(
    ':is(.sidebar, .time-bar, .page > header, .panel > header) :is(a, button, input, select):not(.skip)',
  )) {
    if (!control.checkVisibility()) continue;
    control.scrollIntoView({ block: 'center' });
    const { left, right, top, height } = control.getBoundingClientRect();
    const free = (x) => control.contains(document.elementFromPoint(x, top + height / 2));
    if (![left + 3, (left + right) / 2, right - 3].every(free))
      faults.push((control.ariaLabel ?? control.textContent) + ' is covered or cut off');
  }
  for (const grid of document.querySelectorAll('[role=grid]'))
    if (grid.clientHeight < Math.min(grid.scrollHeight, 200)) faults.push('the table is squeezed');
  return faults;
})()`;

describeInBrowser('every view of the console', () => {
  let web: ConsoleRig;
  beforeAll(async () => void (web = await ConsoleRig.start()));
  afterAll(() => web?.stop());

  async function axeFaults(colorScheme: 'light' | 'dark'): Promise<string[]> {
    await web.page.emulateMedia({ colorScheme });
    if (!(await web.page.evaluate("'axe' in window"))) await web.page.evaluate(axe);
    // The themes differ only in their colours.
    const runOnly = colorScheme === 'dark' ? ['color-contrast', 'link-in-text-block'] : undefined;
    const options = JSON.stringify({ runOnly, resultTypes: ['violations'] });
    const violations = await web.page.evaluate<any[]>(`axe.run(${options}).then((all) => all.violations)`);
    return violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .map(({ id, nodes: [first] }) => `${colorScheme}: ${id} at ${first.html}: ${first.failureSummary}`);
  }

  test('the page for signing in has no serious finding by axe', async () => {
    await web.visit('token=wrong');
    await web.page.getByRole('alert').waitFor();
    expect([...(await axeFaults('light')), ...(await axeFaults('dark'))]).toEqual([]);
  });

  test('with long names, it fits three widths and has no serious finding by axe in either theme', async () => {
    await fillWithLongNames(web);
    await web.signIn('admin');
    const [seen, faults] = [new Array<string>(), new Array<string>()];
    await tour(web, async (name) => {
      seen.push(name);
      for (const viewport of viewports) {
        await web.page.setViewportSize(viewport);
        const found = await web.page.evaluate<string[]>(layoutFaults);
        if (viewport === viewports[0]) found.push(...(await axeFaults('light')));
        if (viewport === viewports.at(-1)) found.push(...(await axeFaults('dark')));
        faults.push(...found.map((fault) => `${name} at ${viewport.width} px: ${fault}`));
      }
    });
    expect([...faults, ...web.faults]).toEqual([]);
    expect(seen).toEqual(expect.arrayContaining(['queues-open', 'nodes-open', 'apps-open', 'usage']));
  }, 300_000);

  test('a link with another token replaces a session only with consent', async () => {
    const page = await web.newPage();
    await web.signIn('admin', 'user', page);
    web.replacesSessions = false;
    await Promise.all([page.waitForEvent('dialog'), web.visit(`token=${await web.issue('eve')}`, page)]);
    expect(await page.evaluate("localStorage.getItem('allot.token')")).toBe('token-of-admin');
    web.replacesSessions = true;
    await web.signIn('eve', 'user', page);
    await page.close();
  });
});
