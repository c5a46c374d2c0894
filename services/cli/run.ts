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
  retries?: number;
  maxFailures?: number;
  maxRunning?: number;
  maxRuntime?: string;
  detach?: boolean;
}

export function runCommand(command: string[], options: RunOptions): Promise<void> {
  const { id, name, queue, priority, tag, memory, vcores, gpu, gpuMemory, resource, detach, json, ...task } =
    options;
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
    tasks: [{ ...task, command, resources }],
  };
  return launch(spec, { detach, json });
}
