import type { Answers, AppView, Body } from '#contracts';
import { limits } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { isAdmin } from '#core/cluster/people';
import { mayAudit, mayChange, mayRerun, maySubmit } from '#core/commands/access';
import { isReservable, mayAdminister, mayBook } from '#core/commands/reservation-access';
import type { QueueSettings } from '#core/queues/tree';
import { fitting } from './page';

export function accessView(state: Cluster, user: string): Answers['access.get'] {
  const open = [...state.queues.values()]
    .map(({ settings }) => settings)
    .filter(({ leaf, stopped }) => leaf && !stopped);
  const pathsWhere = (holds: (leaf: QueueSettings) => boolean): string[] =>
    fitting(
      open.filter(holds).map(({ path }) => path),
      limits.pageBytes / 2,
    );
  return {
    admin: isAdmin(state, user),
    auditor: mayAudit(state, user),
    submit: pathsWhere((leaf) => maySubmit(state, user, leaf)),
    book: pathsWhere((leaf) => isReservable(leaf) && mayBook(state, user, leaf)),
  };
}

/** An id that names nothing is in no list. */
export function checkAccess(
  state: Cluster,
  { apps = [], reservations = [] }: Body<'access.check'>,
  user: string,
  archivedApp: (id: string) => AppView | undefined,
): Answers['access.check'] {
  const found = apps.flatMap((id) => {
    const app = state.apps.get(id);
    return app ? { id, user: app.user, queue: app.queuePath } : (archivedApp(id) ?? []);
  });
  return {
    change: found.filter((app) => mayChange(state, user, app.user, app.queue)).map(({ id }) => id),
    rerun: found.filter((app) => mayRerun(user, app.user)).map(({ id }) => id),
    delete: reservations.filter((id) => {
      const reservation = state.reservations.get(id);
      return reservation && mayAdminister(state, user, reservation);
    }),
  };
}
