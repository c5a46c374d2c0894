import { translate } from '#config/translate';
import type { ConfigurationFile } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { Container } from '#core/cluster/entities';
import { requireNode } from '#core/cluster/lookup';
import type { Translated } from '#core/commands/apply-configuration';
import { takeHeartbeat } from '#core/commands/heartbeat';
import { loseNode } from '#core/commands/manage-node';
import { nameOf } from '#core/commands/task-record';
import { readOpenb } from './openb';
import type { Input, JobBehavior, Run, ReplayScenario } from './scenario';
import { type Entry, type TraceApp, type TraceNode, isRemark, readJsonLines } from './trace-lines';

export interface Trace extends ReplayScenario {
  /** The queues that its apps name. */
  queues: string[];
}

const msOf = (seconds: number): number => Math.round(seconds * 1000);

function inputsOfNode({ node, count, at, until, ...heartbeat }: TraceNode, place: string): Input[] {
  const ids = count === undefined ? [node] : Array.from({ length: count }, (_, n) => `${node}-${n + 1}`);
  return ids.flatMap((id): Input[] => {
    const change = { what: `${place}: node ${id}`, batch: 0 };
    const join: Input = { ...change, atMs: msOf(at), apply: (draft) => takeHeartbeat(draft, id, heartbeat) };
    if (until === undefined) return [join];
    return [
      join,
      { ...change, atMs: msOf(until), apply: (draft) => loseNode(draft, requireNode(draft.state, id)) },
    ];
  });
}

function jobOf({ master, tasks }: TraceApp): JobBehavior {
  const seconds = new Map(tasks.map((task, place) => [nameOf(task, place), task.runtime]));
  if (master) seconds.set(master.name ?? 'master', master.runtime);
  const runOf = ({ task }: Container): Run => ({
    ms: msOf(seconds.get(task.record.name)!),
    ending: { reason: 'exited', exitCode: 0 },
    batch: 0,
  });
  return { acts: [], runOf };
}

function firstLineOf(text: string): string {
  for (const [line] of text.matchAll(/[^\r\n]+/g)) if (!isRemark(line)) return line;
  return '';
}

function entriesOf({ name, text }: ConfigurationFile, assumptions: string[]): Iterable<Entry> {
  if (text.trim() === '') throw new Refusal('invalid', `${name} is empty.`);
  if (text.slice(0, 16).includes('\0'))
    throw new Refusal(
      'invalid',
      `${name} is a workbook, compressed, or UTF-16 with no byte order mark; save it as CSV or JSON Lines in UTF-8.`,
    );
  const start = firstLineOf(text);
  // A title may begin with a bracket too.
  if (/^\s*\[\s*([{\]]|\d+\]\s*$|$)/.test(start))
    throw new Refusal('invalid', `${name}:1: each line must be one JSON object, with no list around them.`);
  return /^\s*\{/.test(start) ? readJsonLines(name, text) : readOpenb(name, text, assumptions);
}

/** Any mix of Allot's JSON Lines and the lists of the openb trace, told apart by their content. */
export function readTrace(files: ConfigurationFile[]): Trace {
  const [nodes, arrivals, assumptions] = [new Array<Input>(), new Array<Input>(), new Array<string>()];
  const [jobs, queues] = [new Map<string, JobBehavior>(), new Set<string>()];
  for (const file of files) {
    for (const { place, item } of entriesOf(file, assumptions)) {
      if ('node' in item) for (const input of inputsOfNode(item, place)) nodes.push(input);
      else {
        const { app: id, at, user, ...spec } = item;
        if (jobs.has(id))
          throw new Refusal('invalid', `${place}: the app ${quote(id)} comes twice; rename one.`);
        jobs.set(id, jobOf(item));
        queues.add(spec.queue ?? 'default');
        // Each arrival is placed before the next is seen, as when they are submitted one by one.
        arrivals.push({ atMs: msOf(at), batch: jobs.size, user, spec: { ...spec, id, fingerprint: '' } });
      }
      if (nodes.length + arrivals.length > limits.replayItems)
        throw new Refusal(
          'invalid',
          `${place}: a trace has at most ${limits.replayItems} nodes and apps; split it.`,
        );
    }
  }
  if (nodes.length === 0 || arrivals.length === 0) {
    const lacking = nodes.length === 0 ? 'nodes' : 'apps';
    throw new Refusal('invalid', `The trace has no ${lacking}; also name the file that lists them.`);
  }
  const inputs = [...nodes, ...arrivals].sort((a, b) => a.atMs - b.atMs);
  const reactionTimes = { yieldMs: (): number => Infinity, stopMs: (): number => 0 };
  assumptions.push('A preempted container stays for its whole grace, and later starts from the beginning.');
  return {
    fromMs: inputs[0]!.atMs,
    toMs: Infinity,
    inputs,
    jobs,
    reactionTimes,
    assumptions,
    queues: [...queues],
  };
}

interface Branch {
  queues?: Record<string, Branch>;
}

/** The queues that a trace names, with equal shares. */
export function configurationFor({ queues }: Trace): Translated {
  const root: Branch = {};
  for (const path of queues) {
    let branch = root;
    // One level too many is enough for the refusal.
    for (const name of path.replace(/^root\./, '').split('.', limits.queueDepth + 1))
      branch = (branch.queues ??= Object.create(null) as Record<string, Branch>)[name] ??= {};
  }
  return translate([{ name: "The trace's queues", text: JSON.stringify(root) }]);
}
