import type { Cluster } from '#core/cluster/cluster';
import type { App } from '#core/cluster/entities';
import { AppPicker, type AppQuery, firstInOrder, rowOfApp } from './app-order';

/** The apps past a position, in the direction that most likely meets the first of the order first. */
function appsFrom({ appsByAge }: Cluster, { descending }: AppQuery, seq?: number): Iterable<App> {
  return descending ? appsByAge.before(seq ?? Infinity) : appsByAge.after(seq ?? 0);
}

/** A page of a sorted list, in one pass over all apps. */
export function pickApps(state: Cluster, query: AppQuery): App[] {
  return firstInOrder(appsFrom(state, query), rowOfApp, query);
}

/**
 * `pickApps` in slices, between which the state may change. One pass over 47,000 apps held scheduling up for 40 ms. The
 * slices only make a shortlist: the page is picked in one state, from that list and the apps that have changed since.
 */
export class AppScan {
  private readonly shortlist: AppPicker<App>;
  private readonly length: number;
  private readonly startSeq: number;
  private lastSeq: number;
  private isOver = false;

  /** `spare`: how many may drop out of the shortlist before it is too short. */
  constructor(
    private readonly state: Cluster,
    private readonly query: AppQuery,
    spare = 500,
  ) {
    this.startSeq = state.seq;
    this.lastSeq = query.descending ? state.seq + 1 : 0;
    this.length = query.limit + spare;
    this.shortlist = new AppPicker({ ...query, limit: this.length });
  }

  /** Looks at so many more apps. Returns false if the scan was over already. */
  advance(state: Cluster, count: number): boolean {
    if (this.isOver || state !== this.state) return false;
    for (const app of appsFrom(state, this.query, this.lastSeq)) {
      if (app.seq > this.startSeq) break;
      this.shortlist.offer(app, rowOfApp(app));
      this.lastSeq = app.seq;
      if (--count === 0) return true;
    }
    this.shortlist.inOrder();
    this.isOver = true;
    return true;
  }

  /** What `pickApps` would give now, or undefined if too much has changed to tell. */
  pageIn(state: Cluster, query: AppQuery): App[] | undefined {
    const { startSeq } = this;
    if (!this.isOver || state !== this.state || query.filter.queue !== this.query.filter.queue)
      return undefined;
    // Setting the clock moves the times of submission, and marks no app as changed.
    if ((state.clock.settings.at(-1)?.seq ?? 0) > startSeq) return undefined;
    const [listed, picker] = [this.shortlist.inOrder(), new AppPicker<App>(query)];
    for (const { item: app } of listed)
      if (app.changed <= startSeq && state.apps.get(app.id) === app) picker.offer(app, rowOfApp(app));
    for (const { apps } of state.owners.values())
      for (const app of new Set(apps.after(startSeq))) picker.offer(app, rowOfApp(app));
    const page = picker.inOrder();
    // An app that has not changed, and is not on the shortlist, comes after the end of that list.
    const [end, last] = [listed[this.length - 1], page[query.limit - 1]];
    return !end || (last && picker.compare(last.key, end.key) <= 0)
      ? page.map(({ item }) => item)
      : undefined;
  }
}
