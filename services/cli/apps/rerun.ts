import { withClient } from '../connection/with-client';
import { thisTerminal } from '../sessions/local-terminal';
import { type OutputOptions, warn } from '../terminal/output';
import { launch } from './launch';

export interface RerunOptions extends OutputOptions {
  failed?: boolean;
  id?: string;
  queue?: string;
  priority?: number;
  maxRuntime?: string;
  reservation?: string | false;
  after?: string[] | false;
  follow?: boolean;
  dryRun?: boolean;
}

export function rerunApp(id: string, options: RerunOptions): Promise<void> {
  const { failed, follow, dryRun, json, reservation, after, maxRuntime, ...overrides } = options;
  return withClient(async (client) => {
    const { spec, warnings } = await client.call('app.spec', {
      id,
      failed,
      after: after === false ? [] : after,
    });
    warn(warnings);
    if (reservation !== undefined) spec.reservation = reservation || undefined;
    // A reservation names its own queue.
    if (reservation) spec.queue = undefined;
    // With no client attached, an interactive job would hold its room for nobody.
    const [first] = spec.tasks ?? [];
    const isInteractive = Boolean(first?.stdin || first?.terminal);
    if (first?.terminal) first.terminal = thisTerminal();
    const limited = <Task>(task: Task): Task => (maxRuntime === undefined ? task : { ...task, maxRuntime });
    const tasks = { master: spec.master && limited(spec.master), tasks: spec.tasks?.map(limited) };
    await launch({ ...spec, ...tasks, ...overrides }, { detach: !follow && !isInteractive, dryRun, json });
  });
}
