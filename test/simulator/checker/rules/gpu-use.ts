import { queuesDownTo, settingOf } from '#audit/verify/arithmetic/queue-rules';
import type { EventRule } from '../rule';

/** Over a container's whole life, no more is used than measured, and no more measured than it has lived. */
export const gpuTime: EventRule = (ledger, event) => {
  const last = event.type === 'container.ended' && event.gpuTime ? [{ ...event, ...event.gpuTime }] : [];
  for (const { container, measured, used } of event.type === 'gpus.measured' ? event.containers : last) {
    const entry = ledger.container(container);
    if (!entry) return `${container} is not live`;
    if (used > measured) return `${container} used more than was measured`;
    if (Math.round(((entry.measured ?? 0) + measured) * 1000) > event.atMs - entry.startedAtMs)
      return `${container} was measured for longer than it has run`;
  }
  return undefined;
};

/** Only a job that has had its notice is stopped as idle, with all of its gang, and that is a failure. */
export const idleGpus: EventRule = (ledger, event) => {
  const isForIdleness = 'reason' in event && event.reason === 'idle-gpu';
  const entry =
    'container' in event &&
    (isForIdleness || event.type === 'container.idle') &&
    ledger.container(event.container);
  if (!entry) return undefined;
  const timeout = settingOf(queuesDownTo(ledger.config, ledger.apps.get(entry.app)!.queue), 'idleGpuTimeout');
  if (event.type === 'container.idle')
    return timeout && 2 * event.seconds >= timeout && !entry.idle ? undefined : 'no warning was due';
  if (event.type === 'container.ended') {
    const isFree = event.outcome === 'done' || (event.outcome === 'again' && !ledger.task(entry)?.gang);
    return !entry.stopping ? 'it was not told to stop' : isFree ? 'it cost nothing' : undefined;
  }
  const job = ledger.task(entry)?.gang
    ? ledger
        .containers()
        .filter(({ app, task, stopping }) => app === entry.app && task === entry.task && !stopping)
    : [entry];
  return job.every(
    ({ idle }) => idle && idle.timeout === timeout && 2 * (event.atMs - idle.atMs) >= timeout * 1000,
  )
    ? undefined
    : 'it had too little notice';
};
