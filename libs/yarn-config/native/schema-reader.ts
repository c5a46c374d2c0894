import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { quote } from '#lib/wire';
import type { Findings } from '../findings';
import { type Written, isEmpty } from './parse-yaml';

const nouns: Record<string, string> = {
  array: 'a list such as [a, b]',
  int: 'a whole number',
  number: 'a number such as 2',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
  string: 'text',
};

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `must be ${issue.values.join(' or ')}`;
  if (issue.code !== 'invalid_type') return undefined;
  return `${issue.input === undefined ? 'is missing, and ' : ''}must be ${nouns[issue.expected] ?? issue.expected}`;
}

function wayOut(key: string, known: string[]): string {
  const start = key.slice(0, 40);
  const nearest = closest(start, known);
  return distance(start.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, nearest.length / 3)
    ? `did you mean ${nearest}?`
    : `use one of ${known.join(', ')}.`;
}

/** What a schema takes in, whatever it then makes of it. */
function inputOf(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional) return inputOf(schema.unwrap());
  return schema instanceof z.ZodPipe ? inputOf(schema.in) : schema;
}

/** YAML guesses a type from the look of a value. The schema knows better: user `007` is not the number 7. */
function scalarFor(schema: z.core.$ZodType, value: unknown, written: string): unknown {
  const text = written.trim();
  if (value === null) return schema instanceof z.ZodArray ? [] : undefined;
  if (schema instanceof z.ZodString) return text;
  if (schema instanceof z.ZodEnum) return text.toLowerCase();
  if (schema instanceof z.ZodNumber && /^[+-]?\d+(\.\d+)?$/.test(text)) return Number(text) + 0;
  // Adding zero turns -0 into 0.
  return typeof value === 'number' ? value + 0 : value;
}

/** The value at a path, or the nearest one above it. */
export function follow(written: Written, path: PropertyKey[]): Written {
  const [step, ...rest] = path;
  if (step === undefined || written.kind === 'scalar') return written;
  const next =
    written.kind === 'list'
      ? written.items[Number(step)]
      : [...written.entries].find(([key]) => key.toLowerCase() === String(step).toLowerCase())?.[1];
  return next ? follow(next, rest) : written;
}

/** The most issues of one key that are traced to their lines. */
const mostIssues = 25;

/** Reads a mapping by a zod schema, one key at a time, so that a bad value does not hide the others. */
export class SchemaReader {
  constructor(
    private readonly findings: Findings,
    /** Starts each message, as in `queue root.a: `. */
    private readonly subject: string,
  ) {}

  /** The entries of a mapping under their proper spelling. Those with no value are left out. */
  entries(written: Written, known: string[]): Map<string, Written> {
    const entries = new Map<string, Written>();
    if (written.kind !== 'mapping') {
      if (!isEmpty(written)) this.problem(written, `expected a mapping with keys among ${known.join(', ')}.`);
      return entries;
    }
    for (const [key, value] of written.entries) {
      const proper = known.find((candidate) => candidate.toLowerCase() === key.trim().toLowerCase());
      if (proper === undefined) this.problem(value, `unknown key ${quote(key)}; ${wayOut(key, known)}`);
      else if (entries.has(proper)) this.problem(value, `${proper} is given twice; keep one.`);
      else if (!isEmpty(value)) entries.set(proper, value);
    }
    return entries;
  }

  /** The values that pass. Each that does not is reported with its line. */
  values<Schema extends z.ZodObject>(
    entries: Map<string, Written>,
    schema: Schema,
  ): Partial<z.output<Schema>> {
    const values: Record<string, unknown> = {};
    for (const [key, field] of Object.entries<z.core.$ZodType>(schema.shape)) {
      const written = entries.get(key);
      if (!written) continue;
      const result = z.safeParse(field, this.plain(written, field), { error: wording });
      if (result.success) values[key] = result.data;
      for (const issue of result.error?.issues.slice(0, mostIssues) ?? []) {
        const { message } = (issue.code === 'invalid_key' ? issue.issues[0] : undefined) ?? issue;
        const path = [key, ...issue.path.filter((step) => typeof step === 'string')].join('.');
        this.problem(follow(written, issue.path), `${path}: ${message}.`);
      }
    }
    return values as Partial<z.output<Schema>>;
  }

  problem(written: Written, message: string): void {
    this.findings.problem(written.place, this.subject + message);
  }

  /** As plain data. Where the form is wrong, an empty stand-in lets the schema say so. */
  private plain(written: Written, declared: z.core.$ZodType): unknown {
    const schema = inputOf(declared);
    if (written.kind === 'scalar') return scalarFor(schema, written.value, written.text);
    if (written.kind === 'list') {
      return schema instanceof z.ZodArray
        ? written.items.map((item) => this.plain(item, schema.element))
        : [];
    }
    if (schema instanceof z.ZodObject) {
      const shape: Record<string, z.core.$ZodType> = schema.shape;
      const entries = [...this.entries(written, Object.keys(shape))];
      return Object.fromEntries(
        entries.map(([key, value]) => [key, this.plain(value, shape[key] ?? z.never())]),
      );
    }
    if (!(schema instanceof z.ZodRecord)) return {};
    if (written.entries.has('__proto__'))
      this.problem(written, '"__proto__" is reserved; choose another name.');
    return Object.fromEntries(
      [...written.entries].map(([key, value]) => [key, this.plain(value, schema.valueType)]),
    );
  }
}
