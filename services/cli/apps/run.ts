import { type ResourceOptions, resourcesOf } from '#config/requests/resources';
import { thisTerminal } from '../sessions/local-terminal';
import type { OutputOptions } from '../terminal/output';
import { type EnvironmentOptions, jobEnvironmentOf, thisCaller } from './job-environment';
import { launch } from './launch';

export interface RunOptions extends ResourceOptions, EnvironmentOptions, OutputOptions {
  id?: string;
  name?: string;
  queue?: string;
  priority?: number;
  tag?: string[];
  reservation?: string;
  gang?: boolean;
  onePerNode?: boolean;
  count?: number;
  output?: string;
  failFast?: boolean;
  interactive?: boolean;
  tty?: boolean;
  partition?: string;
  attribute?: Record<string, string[]>;
  node?: string[];
  rack?: string[];
  strictLocality?: boolean;
  lifetime?: string;
  after?: string[];
  retries?: number;
  maxFailures?: number;
  maxRunning?: number;
  maxRuntime?: string;
  dryRun?: boolean;
  detach?: boolean;
}

export function runCommand(command: string[], options: RunOptions): Promise<void> {
  const { id, name, queue, priority, tag, memory, vcores, gpu, gpuMemory, resource, detach, json, ...rest } =
    options;
  const {
    dryRun,
    after,
    lifetime,
    reservation,
    node: nodes,
    rack: racks,
    attribute: attributes,
    strictLocality,
    chdir,
    scratch,
    export: exported,
    env,
    failFast,
    interactive,
    tty,
    ...task
  } = rest;
  const environment = jobEnvironmentOf({ chdir, scratch, export: exported, env }, thisCaller());
  Object.assign(task, { stdin: interactive, terminal: tty && thisTerminal() });
  const keepGoing = ((task.count ?? 1) > 1 && !task.gang && !failFast) || undefined;
  const relaxLocality = strictLocality ? false : undefined;
  const resources = resourcesOf({ memory, vcores, gpu, gpuMemory, resource });
  const fallbackResources = resources.vcores === undefined ? { vcores: 1 } : undefined;
  // Everybody may see an app's name, so it holds the program and none of its arguments.
  const program = command[0]!.split('/').at(-1);
  const spec = {
    id,
    name: name ?? program,
    queue,
    priority,
    tags: tag,
    after,
    lifetime,
    reservation,
    tasks: [
      {
        ...task,
        ...environment,
        keepGoing,
        command,
        resources,
        fallbackResources,
        nodes,
        racks,
        relaxLocality,
        attributes,
      },
    ],
  };
  return launch(spec, { detach, dryRun, json });
}
