import { type Command, InvalidArgumentError } from 'commander';
import { replying, wholeNumber } from '../input/arguments';
import { addDiffCommand } from './diff.command';
import { addExplainCommand } from './explain.command';
import { addExportCommand } from './export.command';
import { addLogCommand } from './log.command';
import type { RepairLogOptions } from './repair';
import { addUsageCommand } from './usage.command';
import type { VerifyLogOptions } from './verify';

function anchor(text: string): { seq: number; hash: string } {
  const [, seq, hash] = /^([1-9]\d{0,14}):([0-9a-f]{64})$/.exec(text.trim().toLowerCase()) ?? [];
  if (!seq || !hash)
    throw new InvalidArgumentError('It must be SEQ:HASH, as "allot audit verify" prints it.');
  return { seq: Number(seq), hash };
}

export function addAuditCommands(program: Command): void {
  const audit = program.command('audit').description('work with the event log');
  addLogCommand(audit);
  addDiffCommand(audit);
  addExplainCommand(audit);
  addUsageCommand(audit);
  replying(
    audit,
    'verify',
    'replay the log from its first event, and check its hashes, its decisions and what is derived from it',
    'allot audit verify --at 1200',
    'allot audit verify --file log.jsonl.gz',
  )
    .option('--at <seq>', 'stop at this position', wholeNumber(0))
    .option('--file <file>', 'check an export, with no database; - is standard input')
    .option('--anchor <seq:hash>', 'require this hash at this position', anchor)
    .action(async (options: VerifyLogOptions) => (await import('./verify.js')).verifyLog(options));
  replying(
    audit,
    'repair',
    'build again what differs from the log, beside a live cluster',
    'allot audit repair',
  )
    .option('--anchor <seq:hash>', 'require this hash at this position', anchor)
    .action(async (options: RepairLogOptions) => (await import('./repair.js')).repairFromLog(options));
  addExportCommand(audit);
}
