import type { z } from 'zod';
import { Refusal, limits, namePattern, nameRule, quote } from '#lib/wire';

const mostProblemsShown = 5;

function fieldOf(path: PropertyKey[]): string {
  const steps = path.map((step) =>
    typeof step === 'number' ? `[${step}]` : `.${String(step).slice(0, 80)}`,
  );
  return steps.join('').replace(/^\./, '').toWellFormed();
}

function describe(issue: z.core.$ZodIssue): string {
  const field = fieldOf(issue.path);
  if (issue.code === 'unrecognized_keys') {
    const keys = issue.keys.slice(0, mostProblemsShown).map(quote).join(', ');
    return `unknown field ${keys}${field && ` in ${field}`}: check the spelling`;
  }
  const inner = issue.code === 'invalid_key' ? issue.issues[0] : undefined;
  return `${field || 'the body'}: ${(inner ?? issue).message.replace(/^Invalid input: /, '')}`;
}

/** Checks a value against its schema. The refusal names each field that is wrong. */
export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { issues } = result.error;
  const problems = issues.slice(0, mostProblemsShown).map(describe);
  if (issues.length > mostProblemsShown) problems.push(`and ${issues.length - mostProblemsShown} more`);
  throw new Refusal('invalid', problems.join('; '));
}

/** Checks a name that came in a subject. */
export function parseName(name: string, what: string): string {
  if (name.length <= limits.nameLength && namePattern.test(name)) return name;
  throw new Refusal(
    'invalid',
    `${what}, ${quote(name)}, is no name: ${nameRule}, at most ${limits.nameLength} in all.`,
  );
}
