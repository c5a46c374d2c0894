export interface ResourceOptions {
  memory?: string;
  vcores?: string;
  gpu?: string;
  gpuMemory?: string;
  resource?: Record<string, string>;
}

/** The amounts as they were typed. The scheduler checks them. */
export function resourcesOf({
  memory,
  vcores,
  gpu,
  gpuMemory,
  resource,
}: ResourceOptions): Record<string, string> {
  const named = Object.entries({ memory, vcores, gpu, 'gpu.memory': gpuMemory });
  const given = named.filter((entry): entry is [string, string] => entry[1] !== undefined);
  return { ...Object.fromEntries(given), ...resource };
}
