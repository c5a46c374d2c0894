import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { until } from '../../support/allot-process';
import { describeInBrowser } from '../../support/browser';
import { ConsoleRig } from '../../support/console-rig';
import { scratchFolder } from '../../support/scratch-home';

const yaml = (vision = 'max: 25%', speech = 'weight: 2') =>
  `admins: [ ann ]\nqueues:\n  vision: { ${vision} }\n  speech: { ${speech} }\n`;

describeInBrowser('the configuration in the console', () => {
  let web: ConsoleRig;
  const scratch = scratchFolder();

  const button = (name: string, within: Locator = web.page.locator('main')) =>
    within.getByRole('button', { name, exact: true });
  const dialog = () => web.page.getByRole('dialog');
  const editor = () => web.page.getByRole('textbox', { name: 'Configuration as YAML' });
  const written = async () => (await editor().locator('.cm-line').allTextContents()).join('\n');
  const versions = async () => (await web.rig.call('config.history')).versions;
  const linesOf = (text: string) => text.split('\n').map((line) => line.trim());
  const changesIn = (within: Locator) => within.locator('.changes :is(dt, dd)').allTextContents();

  async function write(text: string) {
    await editor().press('ControlOrMeta+a');
    await web.page.keyboard.insertText(text);
  }
  function saved(text: string) {
    writeFileSync(join(scratch, 'allot.yaml'), text);
    return join(scratch, 'allot.yaml');
  }
  async function confirm(label: string, outcome: string | RegExp) {
    await button(label, dialog()).click();
    await web.sees(outcome, dialog());
    await web.page.keyboard.press('Escape');
    await dialog().waitFor({ state: 'detached' });
  }

  beforeAll(async () => {
    web = await ConsoleRig.start('admin');
    await web.rig.configure(yaml(), { comment: 'first' });
    await web.rig.heartbeat('n1');
    for (const id of ['one', 'two', 'three'])
      await web.rig.call('app.submit', { id, queue: 'vision', tasks: [{ resources: { memory: 2048 } }] });
  });
  afterAll(async () => {
    await web?.stop();
    rmSync(scratch, { recursive: true, force: true });
  });

  test('errors and warnings are marked at their lines, as the command line words them', async () => {
    await web.visit('/configuration');
    await button('Edit').click();
    const text = yaml('priority: 3', 'wieght: 2');
    await write(text);
    await web.sees('wieght', web.page.locator('.cm-lintRange-error'));
    await web.sees('priority', web.page.locator('.cm-lintRange-warning'));
    const { stderr } = await web.rig.cli('config', 'check', saved(text));
    const [, line, message] = /allot\.yaml:(\d+): (.*)/.exec(stderr)!;
    await web.sees(`Error at line ${line}: ${message}`);
    expect(await button('Apply').isDisabled()).toBe(true);

    // Keys go to the text and not to the shortcuts, and Tab leaves.
    await button('line 4').click();
    await web.page.keyboard.type('1gt');
    await web.page.keyboard.press('Tab');
    expect(await written()).toContain('  1gtspeech');
    expect(await editor().and(web.page.locator(':focus')).count()).toBe(0);
    expect(web.hash()).toBe('#/configuration?edit=1');
  });

  const draft = `# More for vision\nmaxPriority: 7\n${yaml('max: 75%')}  etl: { }\n`;

  test('the changes and the what-if are those of the command line', async () => {
    await write(draft);
    const changes = web.section('Changes from version 1');
    await web.sees('added', changes);
    const from = (await versions())[0].at;
    const [{ at: to }] = (await web.rig.call('audit.log', { type: 'app.submitted', app: 'three' })).events;
    await web.page.getByLabel('From', { exact: true }).fill(from);
    await web.page.getByLabel('To', { exact: true }).fill(to);
    await button('Run the what-if').click();
    const [dryRun, whatif] = await Promise.all([
      web.cli('config', 'apply', saved(draft), '--dry-run'),
      web.cli('whatif', '--config', saved(draft), '--from', from, '--to', to),
    ]);
    expect(await changesIn(changes)).toEqual(linesOf(dryRun.stdout.trim()).slice(0, -1));

    const table = web.page.getByRole('table', { name: 'Figures by queue' });
    await table.waitFor();
    const cells = await table.locator('tbody :is(th, td)').allTextContents();
    const printed = linesOf(whatif.stdout.split('\n\n')[0]!).slice(1);
    expect(cells.filter(Boolean)).toEqual(printed.flatMap((line) => line.split(/ {2,}/)));
    expect(printed).toContainEqual(expect.stringMatching(/^never started +2 +2 +0$/));
    for (const line of linesOf(whatif.stdout.split('Assumed:')[1]!.trim())) await web.sees(line);
  });

  test('a what-if is marked once the text changes, can be cancelled, and says why it is refused', async () => {
    await write(`${draft}#`);
    await web.sees('The text has changed since');
    await write(draft);
    await web.page.getByText('The text has changed since').waitFor({ state: 'detached' });

    // The page hears nothing, as while a replay is slow.
    await web.page.route('**/api/audit.whatif', () => {});
    await button('Run the what-if').click();
    const cancel = web.page.waitForResponse('**/api/audit.cancel');
    await button('Cancel').click();
    await web.sees('The what-if was cancelled.');
    expect((await cancel).status()).toBe(200);
    await web.page.unroute('**/api/audit.whatif');

    await web.page.getByLabel('From', { exact: true }).fill('03/04/2025');
    await button('Run the what-if').click();
    await web.sees('2025-03-04 or 2025-04-03');
  });

  test('a draft outlasts another view, the past and a reload, and is shown only to its author', async () => {
    await web.visit('/configuration?edit=1&at=1');
    await web.sees('Editing is off while the past is shown');
    await web.signIn('ann');
    await web.visit('/configuration?edit=1');
    await editor().waitFor();
    expect(await written()).toBe((await web.rig.call('config.get')).yaml);
    await web.signIn('admin');
    await web.visit('/configuration');
    await web.page.reload();
    await button('Continue your draft').click();
    await editor().waitFor();
    expect(await written()).toBe(draft);
  });

  test('the second admin is told who changed what, merges, and applies with a comment', async () => {
    await button('Apply').click();
    const files = [{ name: 'a.yaml', text: yaml(undefined, 'weight: 5') }];
    await web.rig.call('config.apply', { files, comment: 'urgent' }, 'ann');
    await confirm('Apply', /ann applied version 2 meanwhile \("urgent"\): root.speech weight: 2 → 5/);
    await web.sees('weight: 2 → 5', web.page.getByRole('alert'));
    expect([await written(), await button('Apply').isDisabled()]).toEqual([draft, true]);

    await button('Merge them into my text').click();
    await editor().and(web.page.locator(':focus')).waitFor();
    await button('Apply').click();
    await dialog().getByLabel('Comment').fill('more for vision');
    await confirm('Apply', 'The configuration is at version 3.');
    const { user, comment, changes } = (await versions()).at(-1);
    expect([user, comment]).toEqual(['admin', 'more for vision']);
    expect(changes.map(({ key }: any) => key)).toEqual(['maxPriority', 'root.vision.max', 'root.etl']);

    await button('Edit').click();
    const download = web.page.waitForEvent('download');
    await button('Download').click();
    expect(readFileSync(await (await download).path(), 'utf8')).toBe(draft.replace('weight: 2', 'weight: 5'));
  });

  test('a rollback shows its changes first, and overwrites no version that it has not shown', async () => {
    await web.visit('/configuration?id=1');
    await button('Roll back to version 1').click();
    await web.sees('This replaces version 3', dialog());
    const xml = Object.entries({ queues: 'vision', 'vision.capacity': 100 }).map(
      ([name, value]) =>
        `<property><name>yarn.scheduler.capacity.root.${name}</name><value>${value}</value></property>`,
    );
    const files = [
      { name: 'capacity-scheduler.xml', text: `<configuration>${xml.join('')}</configuration>` },
    ];
    await web.rig.call('config.apply', { files }, 'ann');
    await confirm('Roll back', 'Nothing was applied. ann applied version 4');

    await web.visit('/configuration?edit=1');
    await web.sees("Version 4 came from Hadoop's XML files");
    await web.visit('/configuration?id=1');
    await button('Roll back to version 1').click();
    const { stdout } = await web.cli('config', 'rollback', '1', '--dry-run');
    await web.sees('This replaces version 4', dialog());
    expect(await changesIn(dialog())).toEqual(linesOf(stdout.trim()).slice(0, -1));
    await confirm('Roll back', 'The configuration is at version 5.');
    expect((await versions()).at(-1).comment).toBe('Roll back to version 1');
    const texts = await Promise.all([1, 5].map((version) => web.rig.call('config.get', { version })));
    expect(texts[1].yaml).toBe(texts[0].yaml);
  });

  test('versions sort and search, and link to their user, queues and event', async () => {
    const order = () => web.page.locator('[role=gridcell]:first-child').allTextContents();
    await web.visit('/configuration?sort=-by');
    await until(async () => (await order()).length === 5);
    expect((await order()).slice(0, 2).sort()).toEqual(['2', '4']);
    await web.page.getByLabel('Search versions').fill('urgent speech');
    await until(async () => (await order()).join() === '2');
    await web.row('urgent').getByText('urgent').click();
    const { seq } = (await versions())[1];
    for (const [name, href] of Object.entries({
      ann: '#/users?id=ann',
      'root.speech': '#/queues?id=root.speech',
      [`Position ${seq}`]: `#/events?id=${seq}`,
    })) {
      const link = web.page.getByRole('complementary').getByRole('link', { name, exact: true });
      expect(await link.first().getAttribute('href')).toBe(href);
    }
  });

  test('an auditor may try a what-if and no more, and a user not even that', async () => {
    await web.signIn('eve', 'auditor');
    await web.visit('/configuration');
    await button('Try a what-if').click();
    await write(yaml('wieght: 2'));
    await button('Run the what-if').click();
    await web.sees('wieght', web.page.locator('.cm-lintRange-error'));
    expect(await button('Apply').count()).toBe(0);

    await web.signIn('bob');
    await web.visit('/configuration?edit=1&id=1');
    await web.sees('Applied by');
    expect(await web.page.getByRole('button', { name: /Edit|what-if|Roll back/ }).count()).toBe(0);
    const body = { id: 'a', files: [{ name: 'a.yaml', text: '{}' }] };
    await expect(web.rig.call('audit.whatif', body, 'bob')).rejects.toThrow('Refused as forbidden');
  });

  test('a cancel ends a running replay, and the next one gets its turn', async () => {
    const ask = (id: string, wait: number) =>
      web.rig.call('audit.whatif', { id, wait, files: [{ name: 'a.yaml', text: yaml() }] });
    expect((await ask('a', 0)).progress).toEqual({ stage: 'reading', position: 0 });
    await web.rig.call('audit.cancel', { id: 'a' });
    await expect(ask('a', 0)).rejects.toThrow('The what-if was cancelled.');
    const report = await until(async () => (await ask('b', 5)).report);
    expect(report.queues).toMatchObject([{ queue: 'root.vision', real: { apps: 3 } }]);
    expect([web.faults, [...web.requested]]).toEqual([[], [web.origin]]);
  });
});
