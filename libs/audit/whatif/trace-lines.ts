import { CsvError } from 'csv-parse/sync';
import { z } from 'zod';
import { appSpec, decodeBody, duration, heartbeat, name, parse, taskSpec, time } from '#contracts';
import { Refusal, limits } from '#contracts/wire';

/** A duration from any zero. An ISO time counts from 1970. */
export const moment = z.preprocess(
  (value) => (typeof value === 'string' && time.safeParse(value).success ? time.parse(value) / 1000 : value),
  duration(0, limits.traceSeconds),
);

const traceNode = z
  .strictObject({
    node: name,
    count: z.int().min(1).max(limits.nodes).optional(),
    at: moment.default(0),
    until: moment.optional(),
    ...heartbeat.pick({ resources: true, rack: true, partition: true, attributes: true }).shape,
  })
  .refine(({ at, until = Infinity }) => until > at, { path: ['until'], error: 'must be after "at"' });

const traceTask = taskSpec
  .omit({ command: true, env: true, cwd: true, caller: true, output: true, data: true })
  .extend({ runtime: duration(0, limits.durationSeconds) });

const traceApp = appSpec
  .pick({ name: true, queue: true, priority: true, tags: true, lifetime: true })
  .extend({
    app: name,
    at: moment.default(0),
    user: name.default('user'),
    master: traceTask.optional(),
    tasks: z.array(traceTask).max(limits.tasksPerApp).default([]),
  });

export type TraceNode = z.output<typeof traceNode>;
export type TraceApp = z.output<typeof traceApp>;

export interface Entry {
  /** The file and the line. */
  place: string;
  item: TraceNode | TraceApp;
}

/** Gives what `read` gives, and puts the place before the message of any bad input. */
export function readAt<Result>(place: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof CsvError)) throw error;
    // The CSV library repeats a whole cell in its message.
    const cause = error.message.slice(0, limits.textLength).toWellFormed();
    throw new Refusal('invalid', `${place}: ${cause}`);
  }
}

export function entryOf(place: string, value: unknown): Entry {
  const has = (key: string): boolean => typeof value === 'object' && value !== null && key in value;
  if (!has('node') && !has('app'))
    throw new Refusal('invalid', `${place}: each line must be one JSON object, with a "node" or an "app".`);
  return {
    place,
    item: readAt(place, () => (has('app') ? parse(traceApp, value) : parse(traceNode, value))),
  };
}

/** An empty line, a comment, or the Markdown fence that comes along with pasted text. */
export function isRemark(line: string): boolean {
  return /^\s*(#|\/\/|```|$)/.test(line);
}

function valueOf(line: string): unknown {
  if (line.trim() === '{')
    throw new Refusal('invalid', 'each object must be on one line; "jq -c ." writes them so.');
  const value = decodeBody(Buffer.from(line), '', limits.requestBytes);
  // A table that is saved as JSON Lines has null for each empty cell.
  return Object.fromEntries(Object.entries(value ?? {}).filter(([, field]) => field !== null));
}

export function* readJsonLines(file: string, text: string): Generator<Entry> {
  for (const [before, line] of text.split(/\r\n?|\n/).entries()) {
    if (isRemark(line)) continue;
    const place = `${file}:${before + 1}`;
    yield entryOf(
      place,
      readAt(place, () => valueOf(line)),
    );
  }
}
