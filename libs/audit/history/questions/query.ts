import { printYaml } from '#config/native/print-yaml';
import { type Answers, type Body, type PastCall, calls, parse } from '#contracts';
import { Refusal } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { digestOf } from '#core/cluster/snapshot';
import { requireAuditor } from '#core/commands/access';
import { asksAhead } from '#core/views/ahead';
import { listApps, taskView } from '#core/views/apps';
import { clusterView } from '#core/views/cluster';
import { listContainers } from '#core/views/containers';
import { listNodes } from '#core/views/node-list';
import { timeOf } from '#core/views/page';
import { listQueues } from '#core/views/queues';
import { listReservations } from '#core/views/reservations';
import { success } from '#core/views/success';
import { idleWarningsOf } from '#core/views/idle-gpus';
import { reasonsOf } from '#core/views/why';
import { listArchivedContainers } from '#runtime/replica/archived-containers';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { type FoundApp, findApp } from '#runtime/replica/find-app';
import type { ArchiveStore } from '#runtime/replica/ports';
import { sortAppsInMemory, sortedPage } from '#runtime/replica/sorted-apps';
import { listVersions, readVersion } from '../config-versions';
import type { History } from '../history';

interface Then {
  history: History;
  state: Cluster;
  nowMs: number;
}

/** An app that had left memory by then never changed again, so the archive shows it as it was. */
async function appThen({ history, state }: Then, id: string): Promise<FoundApp> {
  const archived = state.apps.has(id) ? [] : await history.ports.log.archivedApps([id]);
  const gone = archived.filter(({ app }) => app.seq <= state.retiredThrough);
  return findApp(state, new Map(gone.map((entry) => [id, entry])), id);
}

function archiveOf({ ports: { store } }: History): ArchiveStore {
  if (store.searchArchive) return store as ArchiveStore;
  throw new Refusal('invalid', 'An export has no archive to list; ask about an earlier moment instead.');
}

type Read<Call extends PastCall> = (then: Then, body: Body<Call>) => Answers[Call] | Promise<Answers[Call]>;

const reads: { [Call in PastCall]: Read<Call> } = {
  'app.get': async (then, { id }) => {
    const found = await appThen(then, id);
    return { app: found.view(), tasks: found.app?.tasks.map(taskView) };
  },
  'app.why': async (then, { id, outlook = true }) => {
    const { app } = await appThen(then, id);
    const ahead = app && outlook ? asksAhead(then.state, app, then.nowMs) : undefined;
    return {
      reasons: app ? reasonsOf(then.state, app, then.nowMs) : [],
      ahead,
      idle: app && idleWarningsOf(app),
    };
  },
  'app.list': ({ history, state }, body) => {
    if (body.sort)
      return sortedPage(sortAppsInMemory(state, body), body.withArchived ? archiveOf(history) : undefined);
    if (!body.archived) return listApps(state, body);
    throw new Refusal('invalid', 'archived: at a past moment, use sort with withArchived instead.');
  },
  'container.list': ({ history, state }, body) =>
    body.archived
      ? listArchivedContainers(archiveOf(history), body, state.retiredThrough)
      : listContainers(state, body),
  'queue.list': ({ state, nowMs }, body) => listQueues(state, body, nowMs),
  // A refused heartbeat changes nothing, so the log does not have it.
  'node.list': ({ state }, body) => ({ ...listNodes(state, body), refused: [] }),
  'reservation.list': ({ state }, body) => listReservations(state, body, 'admin'),
  'cluster.get': ({ state }, { digest }) => ({
    ...clusterView(state),
    digest: digest ? digestOf(state) : undefined,
  }),
  'config.get': async ({ history, state }, body) => {
    const { version, config } = await readVersion(history.ports.store, state.versions, body);
    return { version, yaml: printYaml(config) };
  },
  'config.history': ({ history, state }, body) => listVersions(history.ports.store, state.versions, body),
};

const unrecorded = 'Refused heartbeats are not in the log, so none are shown for a past moment.';

/** What a read would have replied at a past moment. */
export async function queryPast(
  history: History,
  { at, call, with: asked = {} }: Body<'audit.query'>,
  user: string,
): AsyncReply<'audit.query'> {
  requireAuditor(history.present, user, 'read past states');
  const body = parse(calls[call].body, asked);
  const then = { history, ...(await history.stateAt(at)) };
  const answer = await (reads[call] as Read<PastCall>)(then, body);
  return success(then.state, { ...answer, at: timeOf(then.nowMs) }, call === 'node.list' ? [unrecorded] : []);
}
