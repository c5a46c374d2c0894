import type { Page } from 'playwright-core';
import type { ConsoleRig } from './console-rig';

/** A phone, a tablet and a desktop. */
export const viewports = [
  { width: 390, height: 844 },
  { width: 900, height: 844 },
  { width: 1440, height: 844 },
];

const long = (start: string) => `${start}${'_with_a_very_long_name'.repeat(3)}`.slice(0, 60);

/** Gives every view something to show, under names that have nowhere to break. */
export async function fillWithLongNames(web: ConsoleRig): Promise<void> {
  const { rig } = web;
  const [parent, leaf, user] = [long('research'), long('vision'), long('annabelle')];
  const queue = `root.${parent}.${leaf}`;
  const yaml = (percent: number) => `
root: {userLimit: none}
queues:
  ${parent}: {capacity: ${percent}%, queues: {${leaf}: {capacity: 100%}}}
  speech: {capacity: ${100 - percent}%, reservable: true}
`;
  await rig.configure(yaml(50));
  await rig.configure(yaml(60), { comment: `${long('because')} and a few more words` });
  await web.issue(user);
  const resources = { memory: 1245184, vcores: 128, gpu: 8 };
  for (const node of [long('gpu-1'), 'gpu-2', 'gpu-3'])
    await rig.heartbeat(node, { resources, agent: true, attributes: { note: long('rack') } });
  const submit = (id: string, task: object, by: string) =>
    rig.call('app.submit', { id, name: long('sweep'), queue, tasks: [task] }, by);
  await submit(long('train'), { count: 6, resources: { gpu: 1, memory: 100001 } }, user);
  await submit('giant', { resources: { gpu: 9 } }, 'admin');
  await submit(long('sweep'), { count: 30, resources: { gpu: 1 } }, 'admin');
  await rig.heartbeat('gpu-3', { resources, agent: true, accepting: false, problem: long('disk_full') });
  const [arrival, deadline] = [5, 7].map((hours) => new Date(Date.now() + hours * 3_600_000).toISOString());
  const stages = [{ resources: { gpu: 1 }, count: 2, duration: '1h' }];
  await rig.call('reservation.create', { id: long('nightly'), queue: 'speech', arrival, deadline, stages });
  await rig.call('cluster.get', { settled: true });
}

/** Waits until nothing on the page is loading. */
async function loaded(page: Page): Promise<void> {
  await page.waitForFunction(
    "document.querySelector('h1') && !document.querySelector('.waiting, [aria-busy=true]')",
  );
}

/** Shows each view of the menu, and then its first row's panel if it has one. Signed in as an admin, that is every view. */
export async function tour(web: ConsoleRig, look: (name: string) => Promise<void>): Promise<void> {
  const { page } = web;
  // A new page has no answers from before the cluster was filled.
  await page.reload();
  await page.locator('[data-contact=live]').waitFor();
  await loaded(page);
  const views = await page.evaluate<string[]>(
    "[...document.querySelectorAll('nav [data-view]')].map((link) => link.dataset.view)",
  );
  for (const view of views) {
    await web.visit(`/${view}`);
    await page.locator(`[data-view=${view}][aria-current=page]`).waitFor({ state: 'attached' });
    await loaded(page);
    await look(view);
    if ((await page.getByRole('grid').count()) === 0) continue;
    await page.getByRole('grid').first().press('Enter');
    await page.waitForURL(/[?&]id=/);
    await page.getByRole('complementary').waitFor();
    await loaded(page);
    await look(`${view}-open`);
  }
}
