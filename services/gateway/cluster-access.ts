import type { NatsConnection } from 'nats';
import { Client } from '#client';
import { hashOfToken } from '#client/home/token';
import { Refusal } from '#contracts/wire';
import { AuditorClient } from './auditor-client';
import { sharedRead } from './yarn/shared-read';

/** Long enough to outlast a takeover, and shorter than a browser waits. */
const deadlineMs = 6000;

/** The gateway's side of NATS. It has the admin's credential, and speaks as whoever a request's token belongs to. */
export class ClusterAccess {
  /** By the hash of a token. */
  private readonly lookUps = new Map<string, { read: () => Promise<Client | undefined>; waiting: number }>();

  constructor(
    readonly nats: NatsConnection,
    /** With no login. */
    readonly natsUrl: string,
  ) {}

  /** Never close it: the connection is shared. */
  as(user: string): Client {
    return new Client(this.nats, user, deadlineMs);
  }

  /**
   * Asked anew after each request has come, so that a revoked token stops at once. Undefined if it is nobody's. The
   * requests of one token share a look-up, since all look-ups stand in the admin's line.
   */
  async callerOf(token: string): Promise<Client | undefined> {
    const hash = hashOfToken(token);
    const lookUp = this.lookUps.get(hash) ?? { read: sharedRead(() => this.identify(hash)), waiting: 0 };
    this.lookUps.set(hash, lookUp);
    lookUp.waiting++;
    try {
      return await lookUp.read();
    } finally {
      if (--lookUp.waiting === 0) this.lookUps.delete(hash);
    }
  }

  private async identify(tokenHash: string): Promise<Client | undefined> {
    try {
      const { kind, name } = await this.as('admin').call('credential.identify', { tokenHash });
      if (kind === 'auditor') return new AuditorClient(this.nats, name, deadlineMs);
      // A node's name is not a user's, even where the two are spelt alike.
      return kind === 'node' ? undefined : this.as(name);
    } catch (error) {
      if (error instanceof Refusal && error.code === 'not-found') return undefined;
      throw error;
    }
  }
}
