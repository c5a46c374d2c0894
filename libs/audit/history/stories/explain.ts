import { type Body, type Chapter, type StoryKind, storyKinds } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import { requireAuditor } from '#core/commands/access';
import { success } from '#core/views/success';
import type { AsyncReply } from '#runtime/replica/async-reply';
import type { History } from '../history';
import { queuePathOf, workflowNamed } from '../questions/log';
import { indexName } from '../setting-names';
import { appStory, containerStory, grantOf } from './app-story';
import { eventStory } from './event-story';
import { nodeStory } from './node-story';
import { queueStory } from './queue-story';
import { bookingOf, reservationStory } from './reservation-story';
import { Sources } from './sources';
import { versionStory } from './version-story';
import { workflowStory } from './workflow-story';

interface Subject {
  /** Who may read the story, beside admins and auditors. */
  owner?: string;
  tell(): Promise<Chapter[]>;
}

const finders: Record<StoryKind, (sources: Sources, name: string) => Promise<Subject | undefined>> = {
  app: async (sources, id) => {
    const submitted = await sources.submission(id);
    return submitted && { owner: submitted.by, tell: () => appStory(sources, submitted) };
  },
  container: async (sources, id) => {
    const grant = await grantOf(sources, id);
    return (
      grant && {
        owner: (await sources.submission(grant.app))!.by,
        tell: () => containerStory(sources, id, grant),
      }
    );
  },
  reservation: async (sources, id) => {
    const created = await bookingOf(sources, id);
    return created && { owner: created.by, tell: () => reservationStory(sources, created) };
  },
  version: async (sources, name) => {
    const applied = await sources.version(Number(/^v?(\d{1,15})$/i.exec(name)?.[1] ?? 0));
    return applied && { tell: () => versionStory(sources, applied) };
  },
  queue: async (sources, name) => {
    const { history } = sources;
    if (!name.startsWith('root.') && !history.present.queuesByName.has(name)) return undefined;
    const once =
      history.present.queuesByName.has(name) || history.present.queues.has(name) || name === 'root.default';
    if (!once && !(await history.knows('queue', name))) return undefined;
    return { tell: () => queueStory(sources, queuePathOf(history, name)) };
  },
  workflow: async (sources, name) => {
    const workflow = workflowNamed(name);
    const isKnown = await sources.history.knows('workflow', indexName(workflow));
    return isKnown ? { tell: () => workflowStory(sources, workflow) } : undefined;
  },
  node: async (sources, id) =>
    (await sources.history.knows('node', id)) ? { tell: () => nodeStory(sources, id) } : undefined,
  event: async (sources, position) => {
    const seq = Number(position);
    const [event] = seq <= sources.history.present.seq ? await sources.fetch([seq]) : [];
    return event && { tell: () => eventStory(sources, event) };
  },
};

/** Where a bare name is looked for, in turn. An app is often called after its workflow, and then the app is meant. */
const kindsByName: StoryKind[][] = [
  ['app', 'container', 'queue', 'reservation', 'version'],
  ['workflow', 'node'],
];

const listings: Record<StoryKind, string> = {
  app: 'app.list shows the apps',
  container: 'container.list shows the containers',
  reservation: 'reservation.list shows the reservations',
  version: 'config.history shows the versions',
  queue: 'queue.list shows the queues, and one that is gone needs its full path',
  workflow: 'a workflow is known once a mapping or the tag of an app has named it',
  node: 'node.list shows the nodes',
  event: 'audit.log shows the events and their positions',
};

export async function explain(
  history: History,
  body: Body<'audit.explain'>,
  user: string,
): AsyncReply<'audit.explain'> {
  const sources = new Sources(history, await history.nowMs());
  const given = storyKinds.find((kind) => body[kind] !== undefined);
  const name = String(body[given ?? 'name']);
  const found: [StoryKind, Subject][] = [];
  for (const kinds of given ? [[given]] : kindsByName) {
    for (const kind of kinds) {
      const subject = await finders[kind](sources, name);
      if (subject) found.push([kind, subject]);
    }
    if (found.length > 0) break;
  }
  if (!found[0]) {
    const what = given
      ? `${given} ${quote(name)}; ${listings[given]}`
      : `app, container, queue, reservation, version, workflow or node ${quote(name)}; an app goes by its id, not its name`;
    throw new Refusal('not-found', `The log knows no ${what}.`);
  }
  if (found.length > 1) {
    const kinds = found.map(([kind]) => kind).join(' or the ');
    throw new Refusal(
      'invalid',
      `name: ${quote(name)} could be the ${kinds}; say which, as in "${found[0][0]} ${name}".`,
    );
  }
  const [kind, subject] = found[0];
  if (subject.owner !== user)
    requireAuditor(
      history.present,
      user,
      `read the story of ${subject.owner === undefined ? (kind === 'event' ? 'an' : 'a') : "another user's"} ${kind}`,
    );
  const chapters = await subject.tell();
  return success(history.present, { kind, chapters, names: sources.names.usedIn(chapters) });
}
