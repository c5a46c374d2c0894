import { readAppFile } from './app-file';
import { launch } from './launch';
import type { OutputOptions } from './output';

export interface SubmitOptions extends OutputOptions {
  id?: string;
  queue?: string;
  reservation?: string;
  priority?: number;
  follow?: boolean;
}

export function submitFile(file: string, { follow, json, ...overrides }: SubmitOptions): Promise<void> {
  return launch({ ...readAppFile(file), ...overrides }, { detach: !follow, json });
}
