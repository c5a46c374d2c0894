import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from 'nats';
import type { Answers } from '#contracts';
import { serviceNames, subjects } from '#contracts/wire';
import { ask, prepare, withServers } from '../durable';
import { appsIn, clusterOf, standard, usual } from './clusters';
import { type Measurement, quantile } from './measurement';
import { atRate, whileBeating } from './traffic';

const [users, perSecond, warmSeconds, timedSeconds] = [1000, 200, 5, 10];
const patienceMs = 60_000;

/** From sending a submission until its owner has the event, and until the reply. Both include the commit. */
type Delays = Record<'event' | 'reply', number[]>;

async function delaysMs(nats: NatsConnection): Promise<Delays> {
  const workload = clusterOf(usual);
  const apps = appsIn(usual, 'app', perSecond * (warmSeconds + timedSeconds), {
    count: 1,
    resources: standard,
  }).map(({ spec }, index) => ({
    spec,
    user: `user-${index % users}`,
    sentMs: NaN,
    heardMs: NaN,
    repliedMs: NaN,
  }));
  const byId = new Map(apps.map((app) => [app.spec.id, app]));
  await prepare(nats, workload);
  const read = (user: string, body: object): Promise<Answers['event.read'] & { seq: number }> =>
    ask<Answers['event.read']>(nats, subjects.call('event.read', user), body, 2 * patienceMs);
  const start = await read('admin', {});

  let [heard, isOver] = [0, false];
  let failure: Error | undefined;
  const follow = async (user: string): Promise<void> => {
    for (let after = start.seq; !isOver;) {
      const { events, seq } = await read(user, { after, wait: patienceMs / 1000 });
      for (const event of events) {
        if (event.type !== 'app.submitted') continue;
        const app = byId.get(event.app)!;
        if (app.user !== user || app.heardMs > 0) throw new Error(`${user} wrongly heard of ${event.app}`);
        app.heardMs = performance.now();
        heard++;
      }
      after = seq;
    }
  };
  const fail = (error: Error): void => void (failure ??= error);
  const following = Array.from({ length: users }, (_, index) => follow(`user-${index}`).catch(fail));

  await whileBeating(nats, workload, async () => {
    await atRate(perSecond, (index) => {
      const app = apps[index]!;
      app.sentMs = performance.now();
      ask(nats, subjects.call('app.submit', app.user), app.spec).then(
        () => (app.repliedMs = performance.now()),
        fail,
      );
      return index + 1 < apps.length;
    });
    const untilMs = performance.now() + patienceMs;
    while (heard < apps.length && !failure && performance.now() < untilMs) await sleep(50);
  });
  isOver = true;
  // A public event ends every wait.
  await ask(nats, subjects.heartbeat('one-more'), workload.nodes[0]!.heartbeat);
  await Promise.all(following);
  if (failure) throw failure;
  if (heard < apps.length) throw new Error(`${apps.length - heard} events did not reach their owners`);
  const timed = apps.slice(perSecond * warmSeconds);
  return {
    event: timed.map(({ sentMs, heardMs }) => heardMs - sentMs),
    reply: timed.map(({ sentMs, repliedMs }) => repliedMs - sentMs),
  };
}

export async function events(): Promise<Measurement[]> {
  const [one, apart] = [await withServers(['all'], delaysMs), await withServers(serviceNames, delaysMs)];
  const row = (until: keyof Delays, percent: number): Measurement => ({
    what: `Submission to its ${until}, with 1,000 users waiting, p${percent}`,
    unit: ' ms',
    value: quantile(one[until], percent / 100),
    separate: quantile(apart[until], percent / 100),
  });
  return [row('event', 50), { ...row('event', 99), target: { under: 50 } }, row('reply', 99)];
}
