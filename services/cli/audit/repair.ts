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
  if (json) return say(JSON.stringify(result));
  const mended = result.stored.some(({ status }) => status === 'failed');
  say(`${mended ? 'Repaired from the log' : 'Nothing differs from the log'} through position ${result.seq}.`);
  for (const finding of result.stored) say(findingLine(finding, 'repaired'));
}
