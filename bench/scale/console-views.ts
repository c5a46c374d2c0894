import type { BrowserContext } from 'playwright-core';

export interface ConsoleView {
  what: string;
  /** What follows `#/`. `past` is a position in the log, another for each opening. */
  address: (past: number) => string;
  /** What the page must also say, so that rows of another question do not count. */
  says?: string;
  /** What must be drawn beside the rows. */
  draws?: string;
}

export const consoleViews: ConsoleView[] = [
  { what: 'queues', address: () => 'queues' },
  { what: 'nodes', address: () => 'nodes', says: '5,000 nodes' },
  { what: 'nodes, sorted', address: () => 'nodes?sort=-id', says: 'node-4999' },
  { what: 'nodes, searched', address: () => 'nodes?find=4321', says: 'node-4321' },
  { what: 'apps', address: () => 'apps' },
  { what: 'apps, sorted', address: () => 'apps?sort=-user', says: 'user-' },
  { what: 'apps, searched', address: () => 'apps?find=app-12345', says: 'app-12345' },
  { what: 'users', address: () => 'users', says: 'user-' },
  { what: 'reservations', address: () => 'reservations', says: 'booking-' },
  { what: 'configuration', address: () => 'configuration' },
  { what: 'usage', address: () => 'usage', draws: 'figure svg path' },
  { what: 'events', address: () => 'events' },
  { what: 'nodes at a past moment', address: (past) => `nodes?at=${past}`, says: '5,000 nodes' },
];

const patienceMs = 60_000;

/**
 * Runs in the page, and gives the time from the start of navigation to the first painted frame that has rows of data,
 * and nothing that is busy or loading. Waiting from outside would add Playwright's polling, of up to half a second.
 */
const watch = ({ says = '', draws = '*' }: ConsoleView): string => `
  window.ready = new Promise((resolve, reject) => {
    function look() {
      const main = document.querySelector('main');
      const alert = main?.querySelector('[role=alert]');
      if (alert || performance.now() > ${patienceMs}) return reject(new Error((alert ?? main)?.textContent));
      const isReady =
        main?.querySelector('[role=gridcell], tbody td') &&
        main.querySelector(${JSON.stringify(draws)}) &&
        main.textContent.includes(${JSON.stringify(says)}) &&
        !main.querySelector('[aria-busy=true]') &&
        ![...main.querySelectorAll('[role=status]')].some(({ textContent }) => textContent.includes('…'));
      if (!isReady) return requestAnimationFrame(look);
      setTimeout(() => {
        const calls = performance.getEntriesByType('resource').filter(({ name }) => name.includes('/api/'));
        const bytes = calls.reduce((sum, { decodedBodySize }) => sum + decodedBodySize, 0);
        resolve({ ms: performance.now(), calls: calls.length, bytes });
      });
    }
    look();
  });`;

export interface Opening {
  ms: number;
  /** The calls that were answered by then, and their replies' size before compression. */
  calls: number;
  bytes: number;
}

/** Opens a view in a new page. */
export async function open(browser: BrowserContext, url: string, view: ConsoleView): Promise<Opening> {
  const page = await browser.newPage();
  try {
    await page.addInitScript(watch(view));
    await page.goto(url, { waitUntil: 'commit' });
    return await page.evaluate<Opening>('window.ready');
  } catch (error) {
    throw new Error(`The view "${view.what}" did not get ready: ${(error as Error).message}`, {
      cause: error,
    });
  } finally {
    await page.close();
  }
}
