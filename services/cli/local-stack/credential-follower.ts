import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import { newSecret } from '#client/home/token';
import type { Answers, Request, Success } from '#contracts';
import { type Failure, subjects } from '#contracts/wire';
import type { Issued } from '#runtime/nats/authorization';
import { connectNats } from '#runtime/nats/connect';
import { urlFor } from '#runtime/nats/url';
import { describeError } from '../terminal/failures';
import { probeLogin, writeUsers } from './nats-users';

/** For a notice that was lost. Each poll is a call and a read of the log, in a cluster that may be idle. */
const pollMs = 2000;
/** For services that are starting. */
const retryMs = 500;
const timeoutMs = 3000;

class ListUnavailable extends Error {}

export interface FollowerOptions {
  home: string;
  natsUrl: string;
  /** Makes the server read its configuration again. */
  reload(): void;
  say(line: string): void;
}

/** Keeps the users of the private NATS server equal to the live credentials. */
export class CredentialFollower {
  private readonly stopping = new AbortController();
  /** The position of the last change that the server has. */
  private applied: number | undefined;
  private latest = Promise.resolve(true);
  private lastError: string | undefined;

  private constructor(
    private readonly nats: NatsConnection,
    private readonly options: FollowerOptions,
  ) {}

  static async start(options: FollowerOptions): Promise<CredentialFollower> {
    const nats = await connectNats(options.natsUrl, { ignoreAuthErrorAbort: true });
    const follower = new CredentialFollower(nats, options);
    nats.subscribe(subjects.credentialsChanged, {
      callback: (error, message) => {
        if (!error) void follower.catchUp().then((done) => done && !nats.isClosed() && message.respond('{}'));
      },
    });
    await nats.flush();
    void follower.poll();
    return follower;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.nats.close();
    await this.latest;
  }

  private async poll(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const isLevel = await this.catchUp();
      await sleep(isLevel ? pollMs : retryMs, undefined, { signal }).catch(() => undefined);
    }
  }

  /** One at a time, so that an older list never overwrites a newer one. */
  private catchUp(): Promise<boolean> {
    return (this.latest = this.latest.then(() =>
      this.apply().then(
        () => true,
        (error: unknown) => {
          // That the services or the server are down is told elsewhere.
          if (error instanceof ListUnavailable || this.stopping.signal.aborted) return false;
          const problem = describeError(error);
          if (problem !== this.lastError)
            this.options.say(`NATS lacks the latest credentials, and is tried again: ${problem}`);
          this.lastError = problem;
          return false;
        },
      ),
    ));
  }

  private async apply(): Promise<void> {
    let page = await this.list({ limit: 1 });
    const { changed } = page;
    if (changed === this.applied) return;
    const issued: Issued[] = [...page.credentials];
    while (page.next !== undefined)
      issued.push(...(page = await this.list({ cursor: page.next })).credentials);
    const password = newSecret();
    writeUsers(this.options.home, issued, password);
    this.options.reload();
    await this.untilAdmitted(urlFor(this.options.natsUrl, probeLogin, password));
    [this.applied, this.lastError] = [changed, undefined];
  }

  private async list(body: Request<'credential.list'>): Promise<Answers['credential.list']> {
    const reply = await this.nats
      .request(subjects.call('credential.list', 'admin'), JSON.stringify(body), { timeout: timeoutMs })
      .then((message) => message.json<Success<Answers['credential.list']> | Failure>())
      .catch(() => undefined);
    if (!reply?.ok) throw new ListUnavailable();
    return reply;
  }

  private async untilAdmitted(url: string): Promise<void> {
    for (const endMs = performance.now() + timeoutMs; ;) {
      await sleep(20, undefined, { signal: this.stopping.signal });
      try {
        return await (await connectNats(url, { reconnect: false })).close();
      } catch (error) {
        if (performance.now() > endMs) throw error;
      }
    }
  }
}
