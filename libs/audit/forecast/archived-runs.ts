import type { ContainerView } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { hasEnded } from '#core/cluster/tasks';
import type { Log, Store } from '#runtime/replica/ports';
import { type PastRun, pastRunsOf } from './like-jobs';

const runsPerUser = 1000;
/** A forecast reads the archive for no longer than this. The next one goes on with the other users. */
const readingMs = 500;
const keptMs = 300_000;

/** The latest archived runs of the users who have live work with no stated run time. */
export class ArchivedRuns {
  private byUser = new Map<string, { runs: PastRun[]; readAtMs: number }>();

  constructor(
    private readonly log: Pick<Log, 'archivedApps'>,
    private readonly store: Pick<Store, 'archivedContainersOf'>,
  ) {}

  async for(state: Cluster): Promise<PastRun[]> {
    if (state.retiredThrough === 0) return [];
    const users = new Set<string>();
    for (const app of state.apps.values())
      if (!hasEnded(app) && app.tasks.some(({ record }) => record.maxRuntime === undefined))
        users.add(app.user);
    this.byUser = new Map([...this.byUser].filter(([user]) => users.has(user)));
    const startMs = performance.now();
    for (const user of users) {
      if (performance.now() > startMs + readingMs) break;
      if (startMs - (this.byUser.get(user)?.readAtMs ?? -Infinity) > keptMs)
        this.byUser.set(user, { runs: await this.read(state, user), readAtMs: startMs });
    }
    return [...this.byUser.values()].flatMap(({ runs }) => runs);
  }

  private async read(state: Cluster, user: string): Promise<PastRun[]> {
    const views = (await this.latest(user, state.retiredThrough)).filter(
      ({ seq }) => seq <= state.retiredThrough,
    );
    const gone = [...new Set(views.map(({ app }) => app))].filter((id) => !state.apps.has(id));
    const names = new Map((await this.log.archivedApps(gone)).map(({ app }) => [app.id, app.name]));
    return views.flatMap((view) =>
      pastRunsOf(user, names.get(view.app) ?? state.apps.get(view.app)?.submission.name ?? view.app, view),
    );
  }

  /** The archive is read oldest first, so this looks ever less far back until one page reaches its end. */
  private async latest(user: string, through: number): Promise<ContainerView[]> {
    let views: ContainerView[] = [];
    for (let span = through; span >= 1; span = Math.floor(span / 4)) {
      const page = await this.store.archivedContainersOf({ user }, through - span, runsPerUser);
      if (page.length < runsPerUser) {
        const older = views.filter(({ seq }) => seq <= through - span);
        return [...older, ...page].slice(-runsPerUser);
      }
      views = page;
    }
    return views;
  }
}
