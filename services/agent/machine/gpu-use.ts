import type { Gpu, GpuLoad, GpuProcess, Instance } from './gpu';

export interface GpuUse {
  /** The mean over its GPUs, in percent. */
  utilization?: number;
  /** MiB that its processes have on all GPUs. */
  memory?: number;
}

export interface Measurement {
  /** When it began. */
  atMs: number;
  boards: (GpuLoad & Pick<Gpu, 'uuid' | 'index' | 'fault'> & { isMig?: boolean })[];
  /** Only those whose pids mean something here: in a container, nvidia-smi gives the host's, or none. */
  processes: GpuProcess[] | undefined;
}

/** One measurement of a job's GPUs. */
export interface GpuReading {
  atMs: number;
  /** Undefined for one of which nvidia-smi tells nothing that can be relied on. */
  loads: (GpuLoad | undefined)[];
}

export function readingOf({ atMs, boards }: Measurement, granted: (Instance | undefined)[]): GpuReading {
  const loads = granted.map((instance) => {
    // A GPU that jobs get by its number may be another one to CUDA than to nvidia-smi.
    const board = instance?.uuid && !instance.slice && boards.find(({ uuid }) => uuid === instance.uuid);
    return board && !board.fault && !board.isMig ? board : undefined;
  });
  return { atMs, loads };
}

const sum = (values: (number | undefined)[]): number | undefined =>
  values.includes(undefined) ? undefined : (values as number[]).reduce((total, value) => total + value, 0);

/** nvidia-smi tells the utilization of whole boards only, so jobs that share one all get its figure, and slices none. */
export function useOf({ boards, processes }: Measurement, granted: Instance[], pids: number[]): GpuUse {
  const loads = granted.map(({ uuid, index, slice }) =>
    slice ? undefined : boards.find((board) => (uuid ? board.uuid === uuid : board.index === index)),
  );
  const total = sum(loads.map((load) => load?.utilization));
  const utilization = total && total / loads.length;
  if (!processes) return { utilization };
  const own = processes.filter(({ pid }) => pids.includes(pid));
  const uuids = granted.flatMap(({ uuid, slice }) => [uuid, slice?.board]);
  const arePidsKnown = own.length > 0 || processes.some(({ uuid }) => uuids.includes(uuid));
  return {
    utilization,
    memory: sum(arePidsKnown ? own.map(({ memory }) => memory) : loads.map((load) => load?.memoryUsed)),
  };
}
