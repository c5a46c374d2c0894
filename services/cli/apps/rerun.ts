import { type RerunChanges, isInteractive, rerunOf } from '#config/requests/rerun';
import { withClient } from '../connection/with-client';
import { thisTerminal } from '../sessions/local-terminal';
import { type OutputOptions, warn } from '../terminal/output';
import { launch } from './launch';

export interface RerunOptions extends RerunChanges, OutputOptions {
  failed?: boolean;
  after?: string[] | false;
  follow?: boolean;
  dryRun?: boolean;
}

export function rerunApp(id: string, options: RerunOptions): Promise<void> {
  const { failed, follow, dryRun, json, after } = options;
  return withClient(async (client) => {
    const { spec, warnings } = await client.call('app.spec', {
      id,
      failed,
      after: after === false ? [] : after,
    });
    warn(warnings);
    const [first] = spec.tasks ?? [];
    if (first?.terminal) first.terminal = thisTerminal();
    await launch(rerunOf(spec, options), { detach: !follow && !isInteractive(spec), dryRun, json });
  });
}
