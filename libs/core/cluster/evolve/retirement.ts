import type Denque from 'denque';
import type { HistoryRetired } from '#contracts';
import type { Cluster } from '../cluster';
import type { App, Container } from '../entities';
import { bytesOfEnded } from '../footprint';
import { updatePastUsageTracking } from '../past-usage';
import { countRetired } from './owners';

const minSweptBytes = 8 * 2 ** 20;

function oldest<Item extends { changed: number }>(ended: Denque<Item>, through: number): Item[] {
  const items: Item[] = [];
  for (let item = ended.peekAt(0); item && item.changed <= through; item = ended.peekAt(items.length))
    items.push(item);
  return items;
}

/** What `history.retired` through a position moves out of memory. An app never leaves before its containers. */
export function dueForRetirement(state: Cluster, through: number): { apps: App[]; containers: Container[] } {
  return { apps: oldest(state.closedApps, through), containers: oldest(state.endedContainers, through) };
}

/** A journal sweeps itself only when its items change, and by its count of entries, so it could hold on to much for long. */
function sweepJournals(state: Cluster, retiredBytes: number): void {
  const { footprint } = state;
  footprint.unsweptBytes += retiredBytes;
  if (footprint.unsweptBytes < minSweptBytes + (footprint.liveBytes + footprint.endedBytes) / 8) return;
  footprint.unsweptBytes = 0;
  state.appsByAge.sweep();
  state.containersByAge.sweep();
  for (const { apps, containers } of state.owners.values()) {
    apps.sweep();
    containers.sweep();
  }
}

export function historyRetired(state: Cluster, { cause: through }: HistoryRetired): void {
  const { apps, containers } = dueForRetirement(state, through);
  const { endedBytes } = state.footprint;
  for (const container of containers) {
    container.retired = true;
    state.footprint.endedBytes -= bytesOfEnded(container);
    state.endedContainers.shift();
  }
  for (const app of apps) {
    app.retired = true;
    state.closedApps.shift();
    state.apps.delete(app.id);
    countRetired(state, app);
  }
  sweepJournals(state, endedBytes - state.footprint.endedBytes);
  if (state.tracksPastUsage) updatePastUsageTracking(state);
  state.retiredThrough = Math.max(state.retiredThrough, through);
}
