import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import { type Connection, connectionFile } from '#client/home/connection';
import { homeFolder } from '#client/home/folder';
import { translate } from '#config/translate';
import type { Answers, ConfigurationFile, Success } from '#contracts';
import { type Failure, Refusal, subjects } from '#contracts/wire';
import { stopSignal, untilStopped, wasInterrupted } from '#os/signals';
import { connectNats } from '#runtime/nats/connect';
import { migrate } from '#runtime/postgres/migrate';
import { agentAnswers } from '../../agent/cluster-link';
import { type AccountFlags, accountRuleOf } from '../../agent/launch/accounts';
import { type HealthFlags, healthSettingsOf } from '../../agent/machine/health-check';
import { defaultNodeId } from '../../agent/settings';
import { readConfigFiles } from '../config/read-config';
import type { ListenFlags } from '../local-stack/listener';
import { type ChildSpec, startStack } from '../local-stack/stack';
import { isExpected } from '../terminal/failures';
import { say, warn } from '../terminal/output';
import { type ArrangementName, arrange } from './arrangement';
import { writesToJournal } from './journal';
import { welcome } from './welcome';

export interface UpOptions extends ListenFlags, AccountFlags, HealthFlags {
  config?: string[];
  freePorts?: boolean;
  agent: boolean;
  processes?: ArrangementName;
  serversOnly?: boolean;
  welcome?: boolean;
}

/** One harmless call for each service that takes calls. Any answer but `unavailable` shows that it serves. */
const probes = {
  'cluster.get': {},
  'config.history': { limit: 1 },
  'node.update': { id: 'probe' },
  'audit.log': { limit: 1 },
};

async function untilAnswered(
  nats: NatsConnection,
  call: string,
  body: object,
  timeout: number,
  signal: AbortSignal,
): Promise<Success | Failure> {
  for (;;) {
    const message = await nats
      .request(subjects.call(call, 'admin'), JSON.stringify(body), { timeout })
      .catch(() => undefined);
    const reply = message?.json<Success | Failure>();
    if (reply && (reply.ok || reply.error.code !== 'unavailable')) return reply;
    await sleep(50, undefined, { signal });
  }
}

async function configure(
  nats: NatsConnection,
  files: ConfigurationFile[],
  signal: AbortSignal,
): Promise<void> {
  const reply = await untilAnswered(nats, 'config.apply', { files }, 30_000, signal);
  if (!reply.ok) throw Refusal.fromReply(reply);
  warn(reply.warnings);
  say(`The configuration is at version ${(reply as Success<Answers['config.apply']>).version}.`);
}

async function getReady(
  { natsUrl, httpUrl }: Connection,
  files: ConfigurationFile[] | undefined,
  node: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const nats = await connectNats(natsUrl);
  try {
    await Promise.all(
      Object.entries(probes).map(([call, body]) => untilAnswered(nats, call, body, 500, signal)),
    );
    while (!(await fetch(`${httpUrl}/api/me`).catch(() => false))) await sleep(50, undefined, { signal });
    if (files) await configure(nats, files, signal);
    // The node's state would not do: after a crash it is still `running` from the last time.
    while (node && !(await agentAnswers(nats, node))) await sleep(50, undefined, { signal });
  } finally {
    await nats.close();
  }
}

export async function up(options: UpOptions): Promise<void> {
  const files = options.config && readConfigFiles(options.config);
  // A bad file is refused before anything is started.
  if (files) translate(files);
  const main = join(__dirname, '../main.js');
  const { processes, summary } = arrange(options.processes);
  const children: ChildSpec[] = options.serversOnly
    ? []
    : Object.entries(processes).map(([name, services]) => ({ name, args: [main, 'serve', ...services] }));
  const node = options.agent && !options.serversOnly ? defaultNodeId() : undefined;
  if (node) {
    accountRuleOf(options);
    const { jobUser, asSubmitter, trust = [] } = options;
    const accounts = [
      ...(jobUser === undefined ? [] : [`--job-user=${jobUser}`]),
      ...(asSubmitter ? ['--as-submitter'] : []),
      ...trust.map((user) => `--trust=${user}`),
    ];
    const health = healthSettingsOf(options);
    const checks = health
      ? [
          `--health-script=${health.script}`,
          `--health-interval=${health.intervalMs}ms`,
          `--health-timeout=${health.timeoutMs}ms`,
        ]
      : [];
    children.push({
      name: 'agent',
      args: [main, 'agent', `--node=${node}`, ...accounts, ...checks],
      isAgent: true,
    });
  }
  const [home, signal] = [homeFolder(), stopSignal()];
  try {
    const stack = await startStack({
      home,
      freePorts: options.freePorts ?? false,
      listening: options,
      children,
      migrate,
      whenServing: async (connection, givenUp) =>
        options.serversOnly ? undefined : getReady(connection, files, node, givenUp),
      say,
      signal,
    });
    if (!options.serversOnly) say(summary);
    say(`Allot is up. Its addresses are in ${connectionFile(home)}. Ctrl-C stops it.`);
    const { httpUrl, token } = stack.connection;
    if (!options.serversOnly)
      say(
        writesToJournal()
          ? `The console: ${httpUrl}. The admin's token is in that file.`
          : `The console, signed in as admin: ${httpUrl}/#token=${encodeURIComponent(token!)}`,
      );
    if (options.welcome && node) await welcome(stack.connection, signal);
    await untilStopped(signal);
    await stack.stop(wasInterrupted(signal) ? 'SIGINT' : 'SIGTERM');
  } catch (error) {
    if (!signal.aborted || (error !== signal.reason && !isExpected(error))) throw error;
  }
}
