import { availableParallelism, totalmem } from 'node:os';
import { serviceNames } from '#contracts/wire';

export const arrangementNames = ['one', 'grouped', 'separate'] as const;
export type ArrangementName = (typeof arrangementNames)[number];

export interface Machine {
  cores: number;
  memoryBytes: number;
}

export interface Arrangement {
  /** The arguments of each `allot serve`, by the name of its log. */
  processes: Record<string, string[]>;
  /** Says which it is, and why. */
  summary: string;
}

const GiB = 2 ** 30;
/** The commit loop, Postgres and NATS each keep a core busy, so only a fourth can serve another process. */
const roomToGroup: Machine = { cores: 4, memoryBytes: 4 * GiB };

const alone = (names: string[]): Arrangement['processes'] =>
  Object.fromEntries(names.map((name) => [name, [name]]));

/**
 * The services that write stay together on any machine. Apart, each holds the state, applies every event and waits
 * for the others at the log's lock: they granted as little as half as fast, at twice the median latency. The audit
 * service and the gateway do none of that, and moving them out takes their replies off the commit loop's thread.
 */
const arrangements: Record<ArrangementName, Arrangement> = {
  one: { processes: { services: ['all'] }, summary: 'The services run in one process' },
  grouped: {
    processes: { services: serviceNames.filter((name) => name !== 'audit'), ...alone(['audit', 'gateway']) },
    summary: 'The services that write run in one process, and audit and the gateway in one each',
  },
  separate: {
    processes: alone([...serviceNames, 'gateway']),
    summary: 'Each service runs in its own process',
  },
};

function thisMachine(): Machine {
  const memoryBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { cores: availableParallelism(), memoryBytes };
}

/** The arrangement that was asked for, or else the one that suits the machine. */
export function arrange(asked: ArrangementName | undefined, machine: Machine = thisMachine()): Arrangement {
  const { cores, memoryBytes } = machine;
  const hasRoom = cores >= roomToGroup.cores && memoryBytes >= roomToGroup.memoryBytes;
  const { processes, summary } = arrangements[asked ?? (hasRoom ? 'grouped' : 'one')];
  const size = `${cores} ${cores === 1 ? 'core' : 'cores'} and ${(memoryBytes / GiB).toFixed(1)} GiB`;
  return {
    processes,
    summary: asked ? `${summary}.` : `${summary}, which suits ${size}; --processes changes that.`,
  };
}
