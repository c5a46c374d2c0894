import { readFileSync } from 'node:fs';
import { type Prospect, forecast } from '#audit/forecast/forecast';
import { type PastRun, pastRunsIn } from '#audit/forecast/like-jobs';
import { Replay } from '#audit/whatif/replay';
import { configurationFor, readTrace } from '#audit/whatif/trace';
import { decodeFile } from '#config/text-file/decode-file';
import type { App, Container } from '#core/cluster/entities';
import { Random } from './oracle/random';

// Replays the openb trace on a few of its nodes, and compares estimates made at submission with the replay's starts.

const [nodeFile, podFile, nodeCount = '6', podCount = '2000', every = '10', only] = process.argv.slice(2);
if (!nodeFile || !podFile)
  throw new Error('Usage: estimates.js NODES.csv PODS.csv [NODES] [PODS] [EVERY] [CASE]');

const textOf = (file: string): string => decodeFile(readFileSync(file));
const [header, ...rows] = textOf(nodeFile).trim().split(/\r?\n/);
const large = rows.filter((row) => row.split(',')[3] === '8').slice(0, Number(nodeCount));
const files = [
  { name: nodeFile, text: [header, ...large].join('\n') },
  {
    name: podFile,
    text: textOf(podFile)
      .split(/\r?\n/, Number(podCount) + 1)
      .join('\n'),
  },
];

/** So that a busy machine does not use up the budget. */
const cpuMs = (): number => process.cpuUsage().user / 1000;

function measure(stated: (seconds: number) => number | undefined): object {
  const trace = readTrace(files);
  for (const input of trace.inputs) {
    if (!('spec' in input)) continue;
    const task = input.spec.tasks[0] as { runtime?: number; maxRuntime?: number };
    task.maxRuntime = stated(Math.max(1, task.runtime!));
    // The trace has neither users nor job names, and one line keeps later pods from passing by their queue.
    [input.user, input.spec.queue] = [input.spec.queue ?? input.user, 'default'];
  }
  const replay = new Replay(trace, { configuration: configurationFor({ ...trace, queues: ['default'] }) });
  const { state } = replay;
  const [arrived, pastRuns] = [new Set<App>(), new Array<PastRun>()];
  const asked: { app: App; prospect: Prospect }[] = [];
  state.watchers.push({
    appChanged: (app: App): void => void (app.seq === state.seq && arrived.add(app)),
    containerChanged: (container: Container): void => {
      if (container.state === 'ended') pastRuns.push(...pastRunsIn(state, [container]));
    },
  });
  let waited = 0;
  replay.run(() => {
    for (const app of arrived) {
      if (app.pending === 0 || waited++ % Number(every) !== 0) continue;
      asked.push({
        app,
        prospect: forecast(state, { nowMs: replay.nowMs, pastRuns, elapsedMs: cpuMs }).get(app.id)!,
      });
    }
    arrived.clear();
  });

  const started = asked.filter(({ app }) => app.startedAtMs !== undefined);
  const waitOf = (app: App): number => (app.startedAtMs! - app.submittedAtMs) / 60_000;
  const given = started.flatMap(({ app, prospect: { estimate } }) =>
    estimate
      ? [{ wait: waitOf(app), error: Math.abs(Date.parse(estimate.startsAt) - app.startedAtMs!) / 60_000 }]
      : [],
  );
  const quantiles = (values: number[]): string =>
    [0.5, 0.9]
      .map((part) => values.sort((a, b) => a - b)[Math.floor(part * values.length)]?.toFixed(1))
      .join(' / ');
  const lacking: Record<string, number> = {};
  for (const { prospect } of started)
    if (prospect.lacking) lacking[prospect.lacking] = (lacking[prospect.lacking] ?? 0) + 1;
  return {
    waited,
    asked: started.length,
    estimates: given.length,
    'wait of those asked, min (median / p90)': quantiles(started.map(({ app }) => waitOf(app))),
    'error, min': quantiles(given.map(({ error }) => error)),
    'error, % of wait': quantiles(given.map(({ error, wait }) => (100 * error) / wait)),
    lacking,
  };
}

const random = new Random('estimates');
const cases: Record<string, Parameters<typeof measure>[0]> = {
  stated: Math.ceil,
  overstated: (seconds) => Math.ceil((seconds * random.between(100, 300)) / 100),
  history: () => undefined,
};
for (const [name, stated] of Object.entries(cases))
  if ((only ?? name) === name) console.log(name, measure(stated));
