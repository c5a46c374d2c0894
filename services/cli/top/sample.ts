import type { Amounts, AppView, CallOptions, Client, LiveUsage, QueueView } from '#client';
import { Refusal } from '#contracts/wire';

/** What one refresh reads at most, whatever the size of the cluster. It never lists nodes. */
const most = { queues: 1000, apps: 100, measuredApps: 20, measuredContainers: 40 };

/** A silent node must not hold up the whole view. */
const statsDeadlineMs = 2000;

export interface Measurement {
  asked: Amounts;
  usage: LiveUsage;
}

export interface Job {
  app: AppView;
  /** Of some or all of its running containers. */
  measured: Measurement[];
}

export interface Sample {
  takenMs: number;
  user: string;
  total: Amounts;
  used: Amounts;
  queues: QueueView[];
  hasMoreQueues: boolean;
  jobs: Job[];
  hasMoreJobs: boolean;
}

/** A container may have ended meanwhile, be a lease, or run on a node that does not measure. */
function unmeasured(error: unknown): [] {
  if (error instanceof Refusal) return [];
  throw error;
}

async function measure(
  client: Client,
  app: string,
  limit: number,
  { signal }: CallOptions,
): Promise<Measurement[]> {
  const options = { signal, deadlineMs: statsDeadlineMs };
  const containers = await client
    .call('container.list', { app, state: 'running', limit }, options)
    .then((reply) => reply.containers, unmeasured);
  const measured = containers.map(({ id, resources }) =>
    client
      .call('container.stats', { id }, options)
      .then(({ usage }) => ('memory' in usage ? [{ asked: resources, usage }] : []), unmeasured),
  );
  return (await Promise.all(measured)).flat();
}

/** How many containers of each app to measure: equal shares, and what a small app leaves goes to the larger ones. */
function sampleSizes(apps: AppView[]): Map<string, number> {
  const chosen = apps.filter(({ running }) => running > 0).slice(0, most.measuredApps);
  let left = most.measuredContainers;
  const sizes = new Map<string, number>();
  for (const { id, running } of chosen.sort((a, b) => a.running - b.running)) {
    const size = Math.min(running, Math.floor(left / (chosen.length - sizes.size)));
    sizes.set(id, size);
    left -= size;
  }
  return sizes;
}

export async function takeSample(client: Client, options: CallOptions = {}): Promise<Sample> {
  const { user } = client;
  // This goes alone, so that a cluster in trouble gets the repeats of one call only.
  const { total, used } = await client.call('cluster.get', {}, options);
  const [{ queues, next }, pending, running] = await Promise.all([
    client.call('queue.list', { limit: most.queues }, options),
    client.call('app.list', { user, state: 'pending', limit: most.apps }, options),
    client.call('app.list', { user, state: 'running', limit: most.apps }, options),
  ]);
  // An app that starts between the two lists is in both.
  const started = new Set(running.apps.map(({ id }) => id));
  const apps = [...running.apps, ...pending.apps.filter(({ id }) => !started.has(id))];
  const sizes = sampleSizes(apps);
  const jobs = await Promise.all(
    apps.map(async (app) => {
      const size = sizes.get(app.id);
      return { app, measured: size ? await measure(client, app.id, size, options) : [] };
    }),
  );
  const [hasMoreQueues, hasMoreJobs] = [next !== undefined, (running.next ?? pending.next) !== undefined];
  return { takenMs: Date.now(), user, total, used, queues, hasMoreQueues, jobs, hasMoreJobs };
}
