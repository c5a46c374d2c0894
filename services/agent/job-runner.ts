import { writeFile } from 'node:fs/promises';
import type { GpuReport, OutputAnswer, OutputRequest, SessionAnswer, StartOrder } from '#contracts';
import type { Failure } from '#contracts/wire';
import { identify } from '#os/process-identity';
import type { Logger } from '#runtime/replica/ports';
import type { Agent, AgentPorts } from './agent';
import { type Action, keyOf } from './decisions/job-table';
import { type JournalEntry, factsOf } from './decisions/journal';
import type { Findings } from './decisions/outcome';
import { OutputServer } from './folder/output-server';
import { Retention } from './folder/retention';
import type { WorkFolder } from './folder/work-folder';
import { explainFailure } from './launch/failure';
import { LaunchHealth } from './launch/launch-health';
import { Launcher } from './launch/launcher';
import { type MonitorListener, MonitorPool } from './launch/monitor-pool';
import { Cgroups } from './limits/cgroups';
import { Orphans } from './limits/orphans';
import { UsageSampler, sampleMs } from './limits/usage-sampler';
import type { Machine } from './machine/machine';
import { SessionServer, type SessionWord } from './sessions/session-server';
import type { Settings } from './settings';

export interface RunnerContext {
  agent: Agent;
  settings: Settings;
  folder: WorkFolder;
  machine: Machine;
  clock: AgentPorts['clock'];
  logger: Logger;
}

const checkMs = 1000;
const orphanCheckMs = 250;
/** The monitors inherit it. Lowering it takes a right that root has, except in most containers. */
const agentOomScore = -900;

/** Does the agent's actions on this machine, and tells it what becomes of the jobs. */
export class JobRunner implements MonitorListener {
  private readonly pool: MonitorPool;
  private readonly cgroups: Cgroups | undefined;
  private readonly sampler: UsageSampler;
  private readonly retention: Retention;
  private readonly launcher: Launcher;
  private readonly health: LaunchHealth;
  private readonly output: OutputServer;
  private readonly sessions: SessionServer;
  /** The journals of the jobs that may still have processes. */
  private readonly live = new Map<string, JournalEntry[]>();
  /** Those whose monitor has not come back yet, or has gone. */
  private readonly unheard = new Set<string>();
  private readonly stopped = new AbortController();

  constructor(private readonly context: RunnerContext) {
    const { agent, settings, folder, machine, clock, logger } = context;
    this.cgroups = Cgroups.open(logger);
    this.pool = new MonitorPool(folder.path, folder.id, this);
    this.retention = new Retention(folder, settings, logger);
    this.launcher = new Launcher(context, this.pool, this.cgroups);
    this.health = new LaunchHealth(context, this.pool, () => this.launcher.reset());
    this.output = new OutputServer(folder, this.pool, (key) => this.live.has(key));
    this.sessions = new SessionServer(this.pool, settings.sessionTimeoutMs);
    this.sampler = new UsageSampler({
      now: (): number => clock.now(),
      gpuUse: (...job): ReturnType<Machine['gpuUse']> => machine.gpuUse(...job),
      gpuReading: (...job): ReturnType<Machine['gpuReading']> => machine.gpuReading(...job),
      overLimit(key, memory): void {
        agent.jobs.overLimit(key, memory);
        agent.act(key);
      },
      failed: (error): void => logger.error({ err: error }, "A job's memory cannot be counted"),
      cgroups: this.cgroups,
    });
  }

  get problem(): string | undefined {
    return this.health.problem;
  }

  get gpuUse(): GpuReport[] | undefined {
    return this.sampler.gpuReports();
  }

  /** By what means it holds jobs to each limit. */
  get enforces(): Record<'users' | 'memory' | 'cpu' | 'processes' | 'gpus', string> {
    const { settings, machine } = this.context;
    const isLinux = process.platform === 'linux';
    const by = (controller: 'memory' | 'cpu', otherwise: string): string =>
      this.cgroups?.controllers.includes(controller) ? 'cgroup' : isLinux ? otherwise : 'none';
    return {
      users: { own: 'none', shared: 'none', private: 'uid', submitter: 'account' }[settings.accounts.mode],
      memory: by('memory', 'proc'),
      cpu: by('cpu', 'nice'),
      processes: isLinux ? 'subreaper' : 'process-group',
      gpus: this.pool.hasNamespaces && machine.hasGpuDevices ? 'mount-namespace' : 'none',
    };
  }

  /** Takes over the jobs of an earlier agent. */
  async open(): Promise<void> {
    const { folder, logger } = this.context;
    await writeFile('/proc/self/oom_score_adj', String(agentOomScore), { flag: 'r+' }).catch(
      ({ code }: NodeJS.ErrnoException) =>
        logger.info({ code }, 'The agent keeps its OOM score; jobs get a higher one'),
    );
    for (const key of folder.journalKeys()) {
      this.live.set(key, []);
      this.unheard.add(key);
      const { job } = factsOf(folder.readJournal(key));
      if (job) this.cgroups?.limit(job);
    }
    this.checkUnheard(folder.hasRebooted);
    await this.pool.open();
    await this.health.check();
    this.repeat(sampleMs, () => this.sampler.sample());
    this.repeat(orphanCheckMs, () => this.checkUnheard());
    this.repeat(checkMs, () => this.health.check());
    const stock = this.retention.takeStock();
    this.repeat(checkMs, () => stock.then(() => (folder.isWhole ? this.retention.clean() : undefined)));
  }

  close(): void {
    this.stopped.abort();
    if (this.live.size === 0) this.cgroups?.close();
    this.pool.close();
  }

  perform(action: Action): void {
    if (action.kind === 'start') return void this.start(action.order);
    const { key } = action;
    // With no signal named, a monitor only records the entry.
    if (action.kind === 'record')
      return this.pool.send(key, { do: 'signal', entry: JSON.stringify(action.entry) });
    if (action.kind === 'signal') {
      const entry = JSON.stringify({ signalled: action.signalled } satisfies JournalEntry);
      return this.pool.send(key, { do: 'signal', signal: action.signalled.signal, entry });
    }
    try {
      this.retention.close(key);
      this.cgroups?.remove(key);
    } catch (error) {
      this.context.logger.warn({ err: error, key }, 'What a job has left cannot be put away');
    }
  }

  async answer(request: OutputRequest): Promise<OutputAnswer | SessionAnswer | Failure> {
    if (request.session) return this.sessions.answer(keyOf(request), request.session, request.waitMs);
    return request.stats
      ? { usage: this.sampler.live(keyOf(request)) }
      : { found: await this.output.read(request) };
  }

  adopted(key: string): void {
    this.live.set(key, []);
    this.unheard.delete(key);
    this.context.agent.jobs.reconnected(key);
    this.output.wrote(key);
  }

  recorded(key: string, entry: JournalEntry): void {
    const journal = this.live.get(key);
    if (!journal) return;
    journal.push(entry);
    if (entry.process) this.output.started(key);
    // The entries that came with this one are read first: a signal for half a journal could be a second one.
    if (entry.empty) this.observe(key, journal);
    else if (entry.process ?? entry.signalled ?? entry.retimed ?? entry.exit ?? entry.shutdown)
      queueMicrotask(() => this.live.get(key) === journal && this.observe(key, journal));
  }

  wrote(key: string): void {
    this.output.wrote(key);
  }

  toldOfSession(key: string, word: SessionWord): void {
    this.sessions.heard(key, word);
  }

  disconnected(key: string): void {
    this.unheard.add(key);
  }

  unavailable(key: string, problem: string): void {
    this.finish(key, { notStarted: { error: problem, byNode: true } });
  }

  private async start(order: StartOrder): Promise<void> {
    const key = keyOf(order);
    this.live.set(key, []);
    const notStarted = await this.launcher.launch(order);
    if (notStarted) this.finish(key, { notStarted });
  }

  private observe(key: string, journal: JournalEntry[]): void {
    const { agent } = this.context;
    const { job, monitor, process, empty } = factsOf(journal);
    agent.jobs.observe(key, journal);
    if (empty) return this.conclude(key, journal);
    if (job && monitor && process) this.sampler.follow(job, monitor.pid);
    if (this.pool.isConnected(key)) agent.act(key);
  }

  private conclude(key: string, journal: JournalEntry[]): void {
    const { machine, settings } = this.context;
    const facts = factsOf(journal);
    const { job, failure, exit, beforeExit } = facts;
    if (facts.empty?.outputEnd) this.output.lostEnd(key, facts.empty.outputEnd);
    const findings = {
      notStarted: job && failure && explainFailure(failure, job, settings.node),
      gpuTime: this.sampler.gpuCountOf(key),
      usage: this.sampler.finish(key, facts),
      outOfMemory: exit?.outOfMemory,
    };
    const gpus = job?.gpus ?? [];
    const finish = (): void => this.finish(key, { ...findings, gpuFault: machine.gpuFault(gpus) });
    // A job dies of a lost GPU at once, and the next one would follow it. An end that is found at the start cannot wait.
    const isSuspect = gpus.length > 0 && exit?.code !== 0 && !failure && beforeExit.length === 0;
    if (!isSuspect || this.unheard.has(key)) return finish();
    this.live.delete(key);
    void machine.checkGpus().then(finish);
  }

  private finish(key: string, findings: Findings): void {
    const { agent, clock, logger } = this.context;
    this.live.delete(key);
    this.unheard.delete(key);
    if (findings.notStarted?.byNode && !findings.notStarted.onlyThisJob)
      this.health.launchFailed(findings.notStarted.error);
    const finished = agent.jobs.finish(key, findings, clock.now());
    if (finished.error) logger.warn(finished, 'A container failed');
    this.output.wrote(key);
    agent.wake();
  }

  /** A monitor that is alive connects again by itself. One that has gone has left its last word in its journal. */
  private checkUnheard(hasRebooted = false): void {
    const { agent, folder } = this.context;
    let orphans: Orphans | undefined;
    for (const key of this.unheard) {
      const known = this.live.get(key)!;
      const { monitor, process } = factsOf(known.length > 0 ? known : folder.readJournal(key));
      const isAlive = !hasRebooted && monitor !== undefined && isMonitorAlive(monitor);
      const stored = folder.readJournal(key);
      const journal = stored.length >= known.length ? stored : known;
      this.live.set(key, journal);
      this.observe(key, journal);
      if (isAlive || !this.live.has(key)) continue;
      const seen = [...this.sampler.processesOf(key), ...(process ? [process] : [])];
      const anyLeft =
        !hasRebooted &&
        (this.cgroups?.kill(key) || (orphans ??= new Orphans()).kill(folder.pathOf(key), seen));
      if (anyLeft) continue;
      agent.jobs.observe(key, journal);
      this.conclude(key, journal);
    }
  }

  private repeat(pauseMs: number, work: () => unknown): void {
    const { signal } = this.stopped;
    const turn = async (): Promise<void> => {
      try {
        if (!signal.aborted) await work();
      } catch (error) {
        this.context.logger.error({ err: error }, 'A periodic check failed');
      }
      if (!signal.aborted) this.context.clock.after(pauseMs, () => void turn());
    };
    this.context.clock.after(pauseMs, () => void turn());
  }
}

function isMonitorAlive({ pid, started }: NonNullable<JournalEntry['monitor']>): boolean {
  const identity = identify(pid);
  return identity !== undefined && (started === null || identity.started.endsWith(`-${started}`));
}
