import { repair } from '#audit/verify/repair';
import { requireDatabaseUrl } from '#client/home/connection';
import type { Position } from '#runtime/replica/ports';
import { type OutputOptions, note, say } from '../terminal/output';
import { findingLine } from './finding-line';
import { withProgress } from './log-progress';

export interface RepairLogOptions extends OutputOptions {
  anchor?: Position;
}

export async function repairFromLog({ anchor, json }: RepairLogOptions): Promise<void> {
  const warn = (message: string): void => note(`warning: ${message}`);
  const result = await repair(requireDatabaseUrl(), { anchor, watch: withProgress, warn });
  const lasting = result.stored
    .filter((finding) => finding.status === 'failed')
    .find(({ lasting }) => lasting);
  if (lasting) process.exitCode = 1;
  const message =
    lasting && `In allot.${lasting.table}, ${lasting.row} ${lasting.problem}. ${lasting.advice}`;
  if (json)
    return say(
      JSON.stringify({ ...result, ...(message && { ok: false, error: { code: 'conflict', message } }) }),
    );
  const mended =
    result.definitions?.length || result.stored.some((one) => one.status === 'failed' && one !== lasting);
  say(
    `${mended ? 'Repaired from the log' : lasting ? 'Nothing could be repaired' : 'Nothing differs from the log'} through position ${result.seq}.`,
  );
  for (const finding of result.stored)
    say(findingLine(finding, finding === lasting ? 'not repaired' : 'repaired'));
  if (message) note(`error: ${message}`);
}
