import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleInit, Optional } from '@nestjs/common';
import { subjects } from '#contracts/wire';
import { snapshotFormat } from '#core/cluster/snapshot';
import { auditMetrics } from '#runtime/metrics/audit-metrics';
import { ProcessMetrics } from '#runtime/metrics/process-metrics';
import type { MetricFamily, MetricsReport, WorkloadReport } from '#runtime/metrics/report';
import { isInbox } from '#runtime/nats/inbox';
import { natsProblems } from '#runtime/nats/nats-problems';
import { ConnectionCheck } from '#runtime/postgres/connection-check';
import { StorageError } from '#runtime/replica/errors';
import { LeaderElection } from '#runtime/replica/leader-election';
import { Logger } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { Connections, ProcessSettings } from './connections';
import { NatsResponder } from './nats-responder';

/** Less than a scrape waits for a leader, which would else count as missing. */
const auditMetricsMs = 1000;

/** Says how this process is doing: to its own health check, and to the gateway, which gathers the metrics. */
@Injectable()
export class ProcessStatus implements OnModuleInit {
  private readWorkload: (() => Promise<WorkloadReport>) | undefined;
  private readonly connectionCheck: ConnectionCheck;

  constructor(
    private readonly settings: ProcessSettings,
    private readonly connections: Connections,
    private readonly election: LeaderElection,
    private readonly responder: NatsResponder,
    private readonly metrics: ProcessMetrics,
    logger: Logger,
    /** A process that runs only the audit service has none. */
    @Optional() private readonly replica?: Replica,
  ) {
    this.connectionCheck = new ConnectionCheck(settings.databaseUrl, connections.store, (problem, err) =>
      logger.warn({ problem, err }, 'Not ready'),
    );
  }

  /** A standby answers too: its lag says how soon it could take over. */
  onModuleInit(): void {
    this.responder.subscribe(subjects.metrics, (message) => {
      if (isInbox(message.reply)) this.responder.answer(message, this.report());
    });
  }

  /** Adds the scheduler's counts to the report, for as long as this process leads that service. */
  addWorkload(read: () => Promise<WorkloadReport>): void {
    this.readWorkload = read;
  }

  /** Why this process could not serve now, if it could not. Being a standby is no reason. */
  async problems(): Promise<string[]> {
    return (
      await Promise.all([this.problemsBesideNats(), natsProblems(this.connections.bus.connection)])
    ).flat();
  }

  /** For a caller that has come over NATS. */
  async problemsBesideNats(): Promise<string[]> {
    const connecting = await this.connectionCheck.problem();
    return [
      this.logProblem,
      connecting,
      this.connections.log.refusesCommits ? 'Postgres refuses commits.' : undefined,
      this.election.leads('scheduler') && this.replica?.isPaused('scheduler')
        ? 'A fault in Allot keeps it from placing work.'
        : undefined,
    ].filter((problem) => problem !== undefined);
  }

  private get logProblem(): string | undefined {
    return this.connections.leaderLocks.disconnected
      ? 'The log in Postgres cannot be reached.'
      : this.replica?.problem;
  }

  private async readAuditMetrics(): Promise<MetricFamily[]> {
    if (!this.election.leads('audit')) return [];
    const reading = this.connections.store
      .auditProgress(snapshotFormat)
      .then(auditMetrics, (error: unknown) => {
        if (error instanceof StorageError) return [];
        throw error;
      });
    return Promise.race([reading, sleep(auditMetricsMs, [], { ref: false })]);
  }

  private async report(): Promise<MetricsReport> {
    return {
      process: `${hostname()}:${process.pid}`,
      services: this.settings.services,
      seats: [...this.election.held().keys()],
      seq: this.replica?.seq,
      ready: this.logProblem === undefined,
      metrics: [...(await this.metrics.read()), ...(await this.readAuditMetrics())],
      work: this.election.leads('scheduler') ? await this.readWorkload?.() : undefined,
    };
  }
}
