// `npm run screenshots -- DIR` runs this through Jest, which provides the servers. `npm test` does not.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { ConsoleRig } from '../../support/console-rig';
import { fillWithLongNames, tour, viewports } from '../../support/console-tour';

const folder = process.env.SCREENSHOTS!;
/** Rows ask for their details once they have stayed in sight, and bars move to their places. */
const settleMs = 500;

test('each view has a sheet: its three widths side by side, when empty, full and with a row open', async () => {
  const web = await ConsoleRig.start('admin');
  try {
    const sheets = new Map<string, string>();
    const shoot = async (name: string): Promise<void> => {
      const view = name.replace(/-open$/, '');
      await web.page.emulateMedia({ colorScheme: view === name ? 'light' : 'dark' });
      await web.page.waitForTimeout(settleMs);
      let row = '';
      for (const viewport of viewports) {
        await web.page.setViewportSize(viewport);
        await web.page.evaluate(
          "document.querySelector('.panel > header')?.scrollIntoView({block: 'nearest'})",
        );
        row += `<img hspace="8" src="data:image/png;base64,${(await web.page.screenshot()).toString('base64')}">`;
      }
      sheets.set(view, `${sheets.get(view) ?? ''}<p>${row}</p>`);
    };
    await tour(web, (name) => (name.endsWith('-open') ? Promise.resolve() : shoot(name)));
    await fillWithLongNames(web);
    await tour(web, shoot);

    mkdirSync(folder, { recursive: true });
    const page = await web.newPage();
    for (const [view, rows] of sheets) {
      await page.setContent(`<body bgcolor="gray"><nobr>${rows}</nobr></body>`);
      await page.screenshot({ path: join(folder, `${view}.png`), fullPage: true });
    }
    expect(web.faults).toEqual([]);
  } finally {
    await web.stop();
  }
}, 600_000);
