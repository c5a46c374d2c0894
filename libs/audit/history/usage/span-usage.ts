import type { UsedHours } from '#contracts';
import type { UncountedSpan } from '#core/commands/opening-balance';
import { Follower } from '#runtime/replica/follower';
import type { QuestionPorts } from '../ports';
import { UsageMeter } from './usage-meter';

/** What each user used in each leaf during a span, by the same meter and bounds as `audit.usage`. It needs no index. */
export async function usageIn(
  { log, store, catalog, logger }: QuestionPorts,
  { seq, fromMs, toMs, settingSeq }: UncountedSpan,
): Promise<UsedHours[]> {
  const endSeq = (await store.commitAt(seq))?.lastSeq ?? 0;
  const follower = new Follower(log, store, logger);
  await follower.load(Math.min(endSeq, await catalog.seqAt(fromMs - 1, settingSeq)));
  const meter = new UsageMeter(follower.state, fromMs, ({ queuePath, user }) => `${queuePath} ${user}`);
  await follower.catchUp(endSeq, (event, atMs) => meter.observe(event, atMs));
  return meter.close(toMs).flatMap(({ name, hours }) => {
    const [queue, user] = name.split(' ') as [string, string];
    return Object.keys(hours).length > 0 ? { queue, user, hours } : [];
  });
}
