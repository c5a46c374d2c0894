import { launch } from './launch';
import type { OutputOptions } from './output';

export interface RunOptions extends OutputOptions {
  id?: string;
  name?: string;
  queue?: string;
  priority?: number;
  tag?: string[];
  memory?: string;
  vcores: string;
  gpu?: string;
  gpuMemory?: string;
  resource?: Record<string, string>;
  count?: number;
  env?: Record<string, string>;
  partition?: string;
  node?: string[];
  rack?: string[];
  strictLocality?: boolean;
  lifetime?: string;
  retries?: number;
  maxFailures?: number;
  maxRunning?: number;
  maxRuntime?: string;
  detach?: boolean;
}

export function runCommand(command: string[], options: RunOptions): Promise<void> {
  const { id, name, queue, priority, tag, memory, vcores, gpu, gpuMemory, resource, detach, json, ...rest } =
    options;
  const { lifetime, node: nodes, rack: racks, strictLocality, ...task } = rest;
  const relaxLocality = strictLocality ? false : undefined;
  const named = Object.entries({ memory, vcores, gpu, 'gpu.memory': gpuMemory });
  const given = named.filter((entry): entry is [string, string] => entry[1] !== undefined);
  const resources = { ...Object.fromEntries(given), ...resource };
  // Everybody may see an app's name, so it holds the program and none of its arguments.
  const program = command[0]!.split('/').at(-1);
  const spec = {
    id,
    name: name ?? program,
    queue,
    priority,
    tags: tag,
    lifetime,
    tasks: [{ ...task, command, resources, nodes, racks, relaxLocality }],
  };
  return launch(spec, { detach, json });
}
