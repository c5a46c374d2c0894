/** The call by which the console learns that the cluster answers. */
export const probeCall = 'cluster.get';

/** The gateway refuses these itself after 6 s, if the cluster is silent. */
const quickCalls = new Set([probeCall, 'me']);
const quickDeadlineMs = 8000;
/** Longer than the gateway waits for the token's look-up and for its slowest call. */
const deadlineMs = 45_000;

/** A browser has six connections to a host. One is left for the probe, which slow calls must not hold up. */
let freeConnections = 5;
const waiting: (() => void)[] = [];

async function withConnection<Result>(use: () => Promise<Result>): Promise<Result> {
  if (freeConnections > 0) freeConnections--;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return await use();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else freeConnections++;
  }
}

/** One request to the gateway. It fails if the whole reply has not come by its deadline. */
export function exchange<Reply>(path: string, init: RequestInit): Promise<[status: number, reply: Reply]> {
  async function ask(): Promise<[number, Reply]> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), quickCalls.has(path) ? quickDeadlineMs : deadlineMs);
    const signal = init.signal ? AbortSignal.any([init.signal, late.signal]) : late.signal;
    try {
      const response = await fetch(`api/${path}`, { ...init, signal });
      return [response.status, (await response.json()) as Reply];
    } finally {
      clearTimeout(timer);
    }
  }
  return path === probeCall ? ask() : withConnection(ask);
}
