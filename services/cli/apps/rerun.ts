import { withClient } from '../connection/with-client';
import { type OutputOptions, warn } from '../terminal/output';
import { launch } from './launch';

export interface RerunOptions extends OutputOptions {
  failed?: boolean;
  id?: string;
  queue?: string;
  priority?: number;
  reservation?: string | false;
  follow?: boolean;
}

export function rerunApp(id: string, options: RerunOptions): Promise<void> {
  const { failed, follow, json, reservation, ...overrides } = options;
  return withClient(async (client) => {
    const { spec, warnings } = await client.call('app.spec', { id, failed });
    warn(warnings);
    if (reservation !== undefined) spec.reservation = reservation || undefined;
    // A reservation names its own queue.
    if (reservation) spec.queue = undefined;
    await launch({ ...spec, ...overrides }, { detach: !follow, json });
  });
}
