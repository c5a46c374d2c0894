import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import type { Heartbeat, Report, ReportAnswer } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { untilStopped, wasInterrupted } from '#os/signals';
import { connectNats } from '#runtime/nats/connect';
import { watchfulPingMs } from '#runtime/nats/nats-bus';
import { holderOfUrl } from '#runtime/nats/url';
import { outlastOutage } from '#runtime/outage';
import type { Logger } from '#runtime/replica/ports';
import { Agent, type AgentPorts } from './agent';
import { ClusterLink, agentAnswers } from './cluster-link';
import { jobsOfOtherFolders, requireNoLeftJobs } from './folder/left-jobs';
import { WorkFolder } from './folder/work-folder';
import { JobRunner } from './job-runner';
import { Machine } from './machine/machine';
import type { Settings } from './settings';

/** NATS would drop the heartbeats of any other node, which looks like an outage. */
function requireOwnCredential(natsUrl: string, node: string): void {
  const holder = holderOfUrl(natsUrl);
  if (!holder) return;
  const { kind, name } = holder;
  if (kind === 'node' && (name.endsWith('.') ? node.startsWith(name) : node === name)) return;
  throw new Refusal(
    'forbidden',
    `ALLOT_NATS_URL is the credential of ${kind} ${quote(name)}, and cannot speak for node ${quote(node)}. ` +
      'Use the URL and the --node that "allot node add" printed.',
  );
}

async function requireOnlyAgent(nats: NatsConnection, node: string): Promise<void> {
  if (await agentAnswers(nats, node))
    throw new Refusal(
      'conflict',
      `Node ${quote(node)} already has an agent. Stop it, or give another --node.`,
    );
}

/** Call before the first heartbeat, with which a new folder has the cluster give up the jobs of the old one. */
async function requireRightFolder(
  link: ClusterLink,
  { node, folder }: Settings,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted && jobsOfOtherFolders(folder).length > 0) {
    const reply = await link.send<ReportAnswer>(
      'report',
      { running: [], finished: [], asksBoot: true } satisfies Report,
      2000,
    );
    if (reply.ok) return requireNoLeftJobs(node, reply.boot, jobsOfOtherFolders(folder));
    // Services of an older version cannot say.
    if (reply.error.code !== 'unavailable') return;
    await sleep(200);
  }
}

/** The clock of the journals. Its timers do not keep the process alive once the agent has stopped. */
const clock: AgentPorts['clock'] = {
  now: () => Number(process.hrtime.bigint() / 1000n) / 1000,
  after(delayMs, action): () => void {
    const timer = setTimeout(action, delayMs).unref();
    return () => clearTimeout(timer);
  },
};

const sessionFeatures = process.platform === 'linux' ? ['stdin', 'terminal', 'exec'] : [];

function heartbeatOf(settings: Settings, { boot }: WorkFolder, machine: Machine, jobs: JobRunner): Heartbeat {
  const { reserved, rack, partition, address, runsFor } = settings;
  const { resources, attributes, devicesOut, ...health } = machine.describe();
  const problems = [jobs.problem, health.problem].filter(Boolean);
  return {
    ...{ resources, devicesOut, attributes, reserved, rack, partition, address, runsFor },
    agent: true,
    boot,
    features: ['cwd', 'output', 'stats', 'runtimes', ...sessionFeatures],
    enforces: jobs.enforces,
    accepting: jobs.problem === undefined && health.accepting,
    problem: problems.join(' ').slice(0, limits.textLength) || undefined,
  };
}

async function serve(
  nats: NatsConnection,
  folder: WorkFolder,
  settings: Settings,
  logger: Logger,
  signal: AbortSignal,
): Promise<void> {
  const { node } = settings;
  await requireOnlyAgent(nats, node);
  const link = new ClusterLink(nats, node, logger);
  await requireRightFolder(link, settings, signal);
  const machine = await Machine.open(settings, folder, { clock, logger });
  const agent: Agent = new Agent(
    {
      clock,
      send: (...message) => link.send(...message),
      describe: () => heartbeatOf(settings, folder, machine, jobs),
      perform: (action) => jobs.perform(action),
      gpuUse: () => jobs.gpuUse,
      watchGpus: (isOn) => machine.watchGpus(isOn),
    },
    settings.killGraceMs,
  );
  const jobs = new JobRunner({ agent, settings, folder, machine, clock, logger });
  const stopped = untilStopped(signal);
  try {
    await jobs.open();
    await Promise.race([agent.join(), stopped]);
    if (!signal.aborted) {
      link.serveOutput((request) => jobs.answer(request));
      // Two that started at the same moment have both passed the first check.
      await requireOnlyAgent(nats, node);
      link.onWake(() => agent.wake());
      const { resources, attributes, enforces } = heartbeatOf(settings, folder, machine, jobs);
      logger.info({ node, resources, attributes, enforces, folder: settings.folder }, 'Joined the cluster');
      await Promise.race([agent.serve(), stopped]);
    }
    await (wasInterrupted(signal) ? agent.endJobs() : agent.detach());
  } finally {
    agent.stop();
    jobs.close();
    machine.close();
  }
}

/** Runs this machine's containers until `signal` aborts. If its reason is SIGINT they are ended; otherwise they run on. */
export async function runAgent(
  natsUrl: string,
  settings: Settings,
  logger: Logger,
  signal: AbortSignal,
): Promise<void> {
  const folder = new WorkFolder(settings);
  let nats: NatsConnection | undefined;
  try {
    // Without an echo, an agent that looks for another does not find itself.
    const options = { noEcho: true, ignoreAuthErrorAbort: true, pingInterval: watchfulPingMs };
    nats = await outlastOutage(() => connectNats(natsUrl, options), logger, signal);
    if (!nats) return;
    requireOwnCredential(natsUrl, settings.node);
    await serve(nats, folder, settings, logger, signal);
  } finally {
    await nats?.close();
    folder.unlock();
  }
}
