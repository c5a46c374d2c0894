import type { OutputOptions } from '../terminal/output';
import { readAppFile } from './app-file';
import { launch } from './launch';

export interface SubmitOptions extends OutputOptions {
  id?: string;
  queue?: string;
  reservation?: string;
  priority?: number;
  follow?: boolean;
  dryRun?: boolean;
}

export function submitFile(
  file: string,
  { follow, dryRun, json, ...overrides }: SubmitOptions,
): Promise<void> {
  return launch({ ...readAppFile(file), ...overrides }, { detach: !follow, dryRun, json });
}
