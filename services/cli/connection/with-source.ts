import type { ExportHistory } from '#audit/offline/export-history';
import type { Client } from '#client';
import type { OutputOptions } from '../terminal/output';
import { withClient } from './with-client';

export interface SourceOptions extends OutputOptions {
  /** An export, or `-` for standard input. */
  file?: string;
}

/** What answers calls: the cluster, or an export, which takes only the `audit.*` calls. */
export interface Source extends Pick<Client, 'call' | 'pages'> {
  /** An export has none. */
  user?: string;
  export?: Pick<ExportHistory, 'end' | 'commits'>;
}

export async function withSource(
  { file, json }: SourceOptions,
  use: (source: Source) => Promise<void>,
): Promise<void> {
  if (file === undefined) return withClient(use);
  // Loaded only here, since the core would slow the start of every other command.
  return (await import('./with-export.js')).withExport(file, json, use);
}
