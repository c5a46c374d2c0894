import type { Type } from '@nestjs/common';
import { History } from '#audit/history/history';
import { answer } from '#audit/history/questions/answer';
import { readEvents } from '#audit/history/questions/events';
import { usageIn } from '#audit/history/usage/span-usage';
import { printYaml } from '#config/native/print-yaml';
import { translate } from '#config/translate';
import { type CallName, calls, parse, report } from '#contracts';
import { Refusal, type ServiceName, subjectPrefixes, subjects } from '#contracts/wire';
import { ProcessStatus } from '#runtime/nest/process-status';
import { ReplicaModule } from '#runtime/nest/replica.module';
import { Faults } from '#runtime/replica/faults';
import { LeaderElection } from '#runtime/replica/leader-election';
import { Bus, Clock, LeaderLocks, Log, Logger, Metrics, Store } from '#runtime/replica/ports';
import { Replica } from '#runtime/replica/replica';
import { AuditModule } from '../../services/audit/audit.module';
import { AuditService } from '../../services/audit/audit.service';
import { SnapshotWriter } from '../../services/audit/snapshot-keeper';
import { replaceDamagedSnapshots, writeSnapshot } from '../../services/audit/snapshot-writer';
import { Replayer } from '../../services/audit/whatif/whatif-jobs';
import { HeartbeatListener } from '../../services/node-registry/heartbeat-listener';
import { NodeRegistryModule } from '../../services/node-registry/node-registry.module';
import { NodeRegistryService } from '../../services/node-registry/node-registry.service';
import { PreemptionModule } from '../../services/preemption/preemption.module';
import { ADMIN_TOKEN_HASH } from '../../services/queue-config/credentials.service';
import { UsageHistory } from '../../services/queue-config/opening-balances';
import { QueueConfigModule } from '../../services/queue-config/queue-config.module';
import { ConfigurationFiles } from '../../services/queue-config/queue-config.service';
import { Forecaster } from '../../services/scheduler/forecasts/forecasts';
import { PayloadExtractor } from '../../services/scheduler/payloads/payload-extractor';
import { SchedulerModule } from '../../services/scheduler/scheduler.module';
import { Injector } from './injector';
import type { MemoryBus } from './ports/memory-bus';
import type { MemoryDatabase } from './ports/memory-database';
import type { MemoryLog } from './ports/memory-log';

/** What a process reaches the rest of its cluster by. */
export interface Surroundings<ItsLog extends Log = MemoryLog> {
  clock: Clock;
  database: Pick<MemoryDatabase, 'store' | 'catalog' | 'leaderLocks'> & { log(): ItsLog };
  bus: Bus & Pick<MemoryBus, 'subscribe'>;
  logger: Logger;
  newAppId: () => string;
}

const filesInThread: ConfigurationFiles = {
  translate: (files) => Promise.resolve(files).then(translate),
  print: (config) => Promise.resolve(config).then(printYaml),
};

export function snapshotIn({ database, logger }: Surroundings<Log>, write = writeSnapshot): Promise<number> {
  return write({ log: database.log(), store: database.store(), logger });
}

const modules = [
  ReplicaModule,
  SchedulerModule,
  NodeRegistryModule,
  QueueConfigModule,
  PreemptionModule,
  AuditModule,
];

class CountedErrors implements Metrics {
  count = 0;
  clockOffset = 0;

  setClockOffset(seconds: number): void {
    this.clockOffset = seconds;
  }

  startCommit(): () => void {
    return () => {};
  }

  countReplacedSnapshots(): void {}

  countInternalError(): void {
    this.count++;
  }
}

/** One `allot serve`, in memory. It has the classes of every service; those that it does not lead stay idle. */
export class VirtualProcess<ItsLog extends Log = MemoryLog> {
  readonly replica: Replica;
  readonly election: LeaderElection;
  readonly registry: NodeRegistryService;
  private readonly subscriptions: (() => void)[] = [];

  private constructor(
    readonly log: ItsLog,
    private readonly injector: Injector,
    private readonly errors: CountedErrors,
  ) {
    this.replica = injector.get(Replica);
    this.election = injector.get(LeaderElection);
    this.registry = injector.get(NodeRegistryService);
  }

  static async start<ItsLog extends Log>(
    around: Surroundings<ItsLog>,
    services: readonly ServiceName[],
  ): Promise<VirtualProcess<ItsLog>> {
    const { clock, database, bus, logger } = around;
    const [log, store, errors] = [database.log(), database.store(), new CountedErrors()];
    const history = new History({ log: database.log(), store, catalog: database.catalog(), logger }, clock);
    let turn: Promise<unknown> = Promise.resolve();
    const inTurn = <Result>(task: () => Promise<Result>): Promise<Result> => {
      const result = turn.then(task);
      turn = result.catch(() => {});
      return result;
    };
    const audit: Pick<AuditService, 'ask' | 'readEvents' | 'report'> = {
      ask: (...question) => inTurn(() => answer(history, ...question)),
      readEvents: (question) => inTurn(() => readEvents(history, question)),
      report: () => Promise.reject(new Refusal('forbidden', 'A report needs a real database.')),
    };
    const usage: UsageHistory = {
      usageIn: (span) => usageIn({ ...history.ports, log: database.log() }, span),
    };
    const injector = new Injector(
      new Map<unknown, unknown>([
        [Log, log],
        [Store, store],
        [Bus, bus],
        [Clock, clock],
        [Logger, logger],
        [Metrics, errors],
        [LeaderLocks, database.leaderLocks()],
        [ADMIN_TOKEN_HASH, null],
        [AuditService, audit],
        [ConfigurationFiles, filesInThread],
        [UsageHistory, usage],
        // A test that wants forecasts puts its own `make` here.
        [Forecaster, { make: (): Promise<unknown> => Promise.resolve(new Map()) }],
        [
          Replayer,
          { replay: (): Promise<never> => Promise.reject(new Error('A what-if needs a real thread.')) },
        ],
        [HeartbeatListener, undefined],
        [PayloadExtractor, new PayloadExtractor(await store.secret(), around.newAppId)],
        [ProcessStatus, { addWorkload: (): void => {} }],
        [
          SnapshotWriter,
          {
            write: (): Promise<number> => snapshotIn(around),
            replaceDamaged: (): Promise<number> => snapshotIn(around, replaceDamagedSnapshots),
          },
        ],
      ]),
    );
    await injector.start(modules);
    const process = new VirtualProcess(log, injector, errors);
    for (const pattern of [`${subjectPrefixes.events}*`, subjects.heartbeatVerdict]) {
      const hear = injector.handlers.get(pattern)!;
      process.subscriptions.push(
        bus.subscribe(pattern.replace('*', ''), (_, text) => void hear(JSON.parse(text))),
      );
    }
    for (const service of services) process.election.campaign(service);
    return process;
  }

  /** What `allot_internal_errors_total` would show. */
  get internalErrors(): number {
    return this.errors.count;
  }

  /** What `allot_clock_offset_seconds` would show. */
  get clockOffset(): number {
    return this.errors.clockOffset;
  }

  get<Instance>(token: Type<Instance>): Instance {
    return this.injector.get(token);
  }

  /** Checks a body, and hands it to the handler of a call or of nodes' reports. */
  async handle<Result>(pattern: CallName | 'report', body: unknown, caller: string): Promise<Result> {
    const checked = parse(pattern === 'report' ? report : calls[pattern].body, body);
    try {
      return (await this.injector.handlers.get(pattern)!(checked, caller)) as Result;
    } catch (error) {
      throw this.injector.get(Faults).refusalFor(error) ?? error;
    }
  }

  /** As SIGTERM. */
  async stop(): Promise<void> {
    await this.replica.onModuleDestroy();
    await this.election.stop();
  }

  /** As `kill -9`: nothing more reaches the log, and its standbys take over. */
  async kill(this: VirtualProcess): Promise<void> {
    this.log.down = true;
    for (const unsubscribe of this.subscriptions) unsubscribe();
    // Its loop may be asleep until a virtual time that never comes.
    void this.replica.onModuleDestroy();
    await this.election.stop();
  }
}
