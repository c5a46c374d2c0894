import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Msg } from 'nats';
import { serverOf } from '#contracts';
import { Refusal, type ServiceName, subjectPrefixes, subjects } from '#contracts/wire';
import { isInbox } from '#runtime/nats/inbox';
import { LeaderElection } from '#runtime/replica/leader-election';
import { PeriodicTasks } from '#runtime/replica/periodic-tasks';
import { Connections, ProcessSettings } from './connections';
import { NatsResponder, callIn } from './nats-responder';
import { ProcessStatus } from './process-status';

const lookEveryMs = 250;
const refusal = new Refusal(
  'unavailable',
  'The database cannot be reached, or takes no writes; send the same request again.',
);

/**
 * Without Postgres no copy is the leader, and callers would be told only that nobody listens. A copy that cannot
 * reach Postgres therefore answers `unavailable`, but only while there is no leader: its answer could come before the leader's.
 */
@Injectable()
export class OutageResponder implements OnApplicationBootstrap {
  /** For each service that it answers for, the functions that end the subscriptions. */
  private readonly refusing = new Map<ServiceName, (() => void)[]>();

  constructor(
    private readonly settings: ProcessSettings,
    private readonly connections: Connections,
    private readonly responder: NatsResponder,
    private readonly election: LeaderElection,
    private readonly periodic: PeriodicTasks,
    private readonly status: ProcessStatus,
  ) {}

  onApplicationBootstrap(): void {
    for (const service of this.settings.services) {
      this.election.whileLeader(service, () => {
        this.stopRefusing(service);
        return this.responder.subscribe(subjects.leader(service), (message) => {
          if (!isInbox(message.reply)) return;
          this.responder.answer(
            message,
            this.status.problemsBesideNats().then((problems) => ({ problems })),
          );
        });
      });
    }
    this.periodic.start({
      failure: 'Could not answer for an outage',
      intervalMs: () => lookEveryMs,
      run: async () =>
        void (await Promise.all(this.settings.services.map((service) => this.review(service)))),
    });
  }

  private async review(service: ServiceName): Promise<void> {
    const isNeeded = this.connections.leaderLocks.disconnected && (await this.hasNoLeader(service));
    if (!isNeeded || this.election.leads(service)) this.stopRefusing(service);
    else if (!this.refusing.has(service)) this.startRefusing(service);
  }

  /** NATS answers 503 at once when nobody is subscribed. A timeout proves nothing. */
  private hasNoLeader(service: ServiceName): Promise<boolean> {
    return this.connections.bus.connection.request(subjects.leader(service)).then(
      () => false,
      ({ code }: { code?: string }) => code === '503',
    );
  }

  private startRefusing(service: ServiceName): void {
    const refuse = (message: Msg): void => {
      const isOurs =
        !message.subject.startsWith(subjectPrefixes.call) || serverOf(callIn(message).call) === service;
      if (isOurs && isInbox(message.reply)) message.respond(JSON.stringify(refusal.toReply()));
    };
    this.refusing.set(
      service,
      this.responder.subjectsOf(service).map((subject) => this.responder.subscribe(subject, refuse)),
    );
  }

  private stopRefusing(service: ServiceName): void {
    for (const unsubscribe of this.refusing.get(service) ?? []) unsubscribe();
    this.refusing.delete(service);
  }
}
