import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { homeFolder } from '#client/home/folder';
import { type WrittenAmounts, duration, name, parse, partition } from '#contracts';
import { Refusal, limits, nameRule, quote } from '#contracts/wire';
import { readAmounts } from '#core/resources/amounts/read-amounts';
import { type AccountFlags, type AccountRule, accountRuleOf } from './launch/accounts';
import { type HealthFlags, type HealthSettings, healthSettingsOf } from './machine/health-check';

/** As typed on the command line. */
export interface AgentFlags extends AccountFlags, HealthFlags {
  node?: string;
  resources?: string[];
  reserved?: string[];
  attributes?: string[];
  rack?: string;
  partition?: string;
  address?: string;
  folder?: string;
  killGrace: string;
  sessionTimeout: string;
  maxOutput: string;
  keep: string;
  keepCount: string;
}

export interface Settings {
  node: string;
  resources: WrittenAmounts;
  reserved: WrittenAmounts;
  attributes: Record<string, string>;
  rack: string | undefined;
  partition: string | undefined;
  address: string;
  folder: string;
  accounts: AccountRule;
  /** The users, beside admins, whose commands it takes. Undefined is everybody. */
  runsFor: string[] | undefined;
  /** What no job's account may be able to read. */
  secretFiles: string[];
  health: HealthSettings | undefined;
  killGraceMs: number;
  sessionTimeoutMs: number;
  maxOutputBytes: number;
  keepMs: number;
  keepCount: number;
}

const MiB = 1024 * 1024;

const checked = z.object({
  '--node': name,
  '--partition': partition.optional(),
  '--kill-grace': duration(0, limits.durationSeconds),
  '--session-timeout': duration(3, 86_400),
  '--trust': z
    .array(z.union([z.literal('*'), name], `must be a user's name or *: ${nameRule}`))
    .max(limits.trustedUsers),
  '--keep': duration(0, limits.durationSeconds),
  '--keep-count': z.coerce.number('must be a whole number').int().min(0).max(limits.keptFolders),
});

/** The host's name, with whatever an id may not hold replaced. */
export function defaultNodeId(): string {
  const parts = hostname().split('.').filter(Boolean);
  return parts.map((part) => part.replace(/[^\w:@-]/g, '-')).join('.') || 'localhost';
}

function pairsOf(lists: string[] = [], flag: string): Record<string, string> {
  const pairs = new Map<string, string>();
  for (const item of lists.flatMap((list) => list.split(',')).filter((item) => item.trim())) {
    const [, key, value] = /^([^=]*)=(.*)$/.exec(item.trim())?.map((part) => part.trim()) ?? [];
    if (!key || !value)
      throw new Refusal('invalid', `${flag}: ${quote(item)} is not KEY=VALUE; put commas between the pairs`);
    if (pairs.has(key)) throw new Refusal('invalid', `${flag}: ${quote(key)} is given twice; keep one`);
    pairs.set(key, value);
  }
  return Object.fromEntries(pairs);
}

function outputBytesOf(size: string): number {
  const { memory: mebibytes = 0 } = readAmounts({ memory: size }, [], '--max-output');
  if (mebibytes >= 1 && mebibytes * MiB <= limits.keptOutputBytes) return mebibytes * MiB;
  throw new Refusal('invalid', `--max-output: must be from 1Mi to ${limits.keptOutputBytes / MiB}Mi`);
}

/** Amounts stay as written: only the registry knows the configuration's devices. */
export function readSettings(flags: AgentFlags): Settings {
  const values = parse(checked, {
    '--node': flags.node ?? defaultNodeId(),
    '--partition': flags.partition,
    '--kill-grace': flags.killGrace,
    '--session-timeout': flags.sessionTimeout,
    '--keep': flags.keep,
    '--trust': flags.trust?.flatMap((list) => list.split(',')).map((user) => user.trim()) ?? [],
    '--keep-count': flags.keepCount,
  });
  const [accounts, trusted] = [accountRuleOf(flags), values['--trust']];
  return {
    node: values['--node'],
    resources: pairsOf(flags.resources, '--resources'),
    reserved: pairsOf(flags.reserved, '--reserved'),
    attributes: pairsOf(flags.attributes, '--attributes'),
    rack: flags.rack,
    partition: values['--partition'],
    address: flags.address ?? hostname(),
    folder: resolve(flags.folder ?? join(homeFolder(), 'agent', values['--node'])),
    accounts,
    runsFor: accounts.mode !== 'own' || trusted.includes('*') ? undefined : trusted,
    secretFiles: [],
    health: healthSettingsOf(flags),
    killGraceMs: values['--kill-grace'] * 1000,
    sessionTimeoutMs: values['--session-timeout'] * 1000,
    maxOutputBytes: outputBytesOf(flags.maxOutput),
    keepMs: values['--keep'] * 1000,
    keepCount: values['--keep-count'],
  };
}
