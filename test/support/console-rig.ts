import { hashSync } from 'bcryptjs';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { hashOfToken } from '#client/home/token';
import { until } from './allot-process';
import { launchBrowser } from './browser';
import { ServiceRig } from './service-rig';

/** A cluster, and a page of its console in a browser. `rig` calls the same cluster, and `cli` runs `allot` on it. */
export class ConsoleRig {
  page!: Page;
  /** The origins that any page has sent a request to. */
  readonly requested = new Set<string>();
  /** Errors that a page threw, and breaches of the Content-Security-Policy. */
  readonly faults: string[] = [];
  /** The answer when a page asks whether a link may replace its session. */
  replacesSessions = true;
  private readonly issued = new Set<string>();

  private constructor(
    readonly rig: ServiceRig,
    readonly browser: Browser,
    readonly origin: string,
  ) {}

  /** With a user's name, such as `admin`, the page is signed in. */
  static async start(user?: string): Promise<ConsoleRig> {
    const [starting, launching] = [ServiceRig.start('all'), launchBrowser()];
    const [rig, browser] = await Promise.all([starting, launching]).catch(async (error) => {
      // Whichever did start would keep Jest from ending.
      await Promise.allSettled([starting.then((one) => one.stop()), launching.then((one) => one.close())]);
      throw error;
    });
    const { address } = await until(() => rig.processes[0]!.logged('Serving HTTP')[0]);
    const web = new ConsoleRig(rig, browser, `http://127.0.0.1:${address.port}`);
    web.page = await web.newPage();
    if (user) await web.signIn(user);
    return web;
  }

  /** A page with storage of its own, so that another user can sign in there. */
  async newPage(options: BrowserContextOptions = {}): Promise<Page> {
    const viewport = { width: 1500, height: 800 };
    const page = await this.browser.newPage({ viewport, timezoneId: 'UTC', ...options });
    page.on('request', (request) => this.requested.add(new URL(request.url()).origin));
    page.on('pageerror', ({ message }) => this.faults.push(message));
    page.on(
      'console',
      (line) => /Content.Security.Policy/.test(line.text()) && this.faults.push(line.text()),
    );
    page.on('dialog', (dialog) => {
      const agreed = this.replacesSessions && dialog.message().includes('sign you out');
      void (agreed ? dialog.accept() : dialog.dismiss());
    });
    return page;
  }

  /** Gives the token, which is `token-of-NAME`. Only the first call for a name issues it. */
  async issue(name: string, kind: 'user' | 'auditor' = 'user'): Promise<string> {
    const token = `token-of-${name}`;
    const secrets = { passwordHash: hashSync('unused', 4), tokenHash: hashOfToken(token) };
    if (!this.issued.has(name)) await this.rig.call('credential.issue', { kind, name, ...secrets });
    this.issued.add(name);
    return token;
  }

  async signIn(name: string, kind: 'user' | 'auditor' = 'user', page = this.page): Promise<void> {
    await this.visit(`token=${await this.issue(name, kind)}`, page);
    await page.getByText(`Signed in as ${name}`).waitFor({ state: 'attached' });
  }

  /** Takes what follows the `#`, such as `/apps?id=sweep`. */
  async visit(address: string, page = this.page): Promise<void> {
    await page.goto(`${this.origin}/#${address}`);
  }

  hash(): string {
    return new URL(this.page.url()).hash;
  }

  row(text: string | RegExp): Locator {
    return this.page.getByRole('row').filter({ hasText: text }).first();
  }

  /** Without the cell of the row's checkbox. */
  cellsOf(text: string | RegExp): Promise<string[]> {
    return this.row(text).locator('[role=gridcell]:not(.check)').allTextContents();
  }

  section(name: string | RegExp): Locator {
    return this.page.getByRole('region', { name });
  }

  sees(text: string | RegExp, within: Page | Locator = this.page): Promise<void> {
    return within.getByText(text).first().waitFor();
  }

  /** A command that must succeed. */
  async cli(...args: string[]): ReturnType<ServiceRig['cli']> {
    const run = await this.rig.cli(...args);
    if (run.status !== 0) throw new Error(`allot ${args.join(' ')} failed:\n${run.stdout}${run.stderr}`);
    return run;
  }

  async stop(): Promise<void> {
    await Promise.all([this.browser.close(), this.rig.stop()]);
  }
}
