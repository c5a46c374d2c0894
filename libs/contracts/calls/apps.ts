import { z } from 'zod';
import { appSorts, appStates, limits } from '#contracts/wire';
import { duration } from '../duration';
import type { Outlook } from '../estimate';
import { type Amounts, exitCode, name, paging, position, priority, search, text } from '../fields';
import type {
  AppView,
  ContainerView,
  LiveUsage,
  Output,
  IdleWarning,
  Reason,
  TaskView,
  Usage,
} from '../replies';
import { appSpec, taskSpec, taskSpecs } from '../specs';
import { type CallDeclarations, type Page, replyOf } from './declaration';

const wait = duration(0, limits.waitSeconds).optional();
const following = { after: position.optional(), wait, limit: paging.limit };

const release = z.union(
  [
    name.transform((id) => ({ id, exitCode: undefined })),
    z.strictObject({ id: name, exitCode: exitCode.optional() }),
  ],
  'must be a container id, or {id, exitCode}',
);

export interface ContainerChanges {
  containers: ContainerView[];
  /** Set when the reply ended early: ask again with its `seq` as `after`. */
  more?: true;
}

export const appCalls = {
  'app.submit': {
    service: 'scheduler',
    summary: 'Submits an app. It is safe to repeat under the same id.',
    body: appSpec,
    reply: replyOf<{ app: AppView }>(),
  },
  'app.allocate': {
    service: 'scheduler',
    summary: "Adds or changes an app's tasks, releases containers, and tells what has changed.",
    body: z.strictObject({
      id: name,
      tasks: taskSpecs.optional(),
      release: z.array(release).optional(),
      ...following,
    }),
    reply: replyOf<
      ContainerChanges & {
        app: AppView;
        headroom: Amounts;
        preempt: { container: string; deadline: string }[];
        preemptTotal: Amounts;
      }
    >(),
  },
  'app.watch': {
    service: 'scheduler',
    summary: "Tells what has changed in all the caller's apps since a position.",
    body: z.strictObject({ tag: text.optional(), ...following }),
    reply: replyOf<ContainerChanges & { apps: AppView[] }>(),
  },
  'app.update': {
    service: 'scheduler',
    summary: 'Moves an app to another queue, or changes its priority or its maxRuntime.',
    body: z.strictObject({
      id: name,
      priority: priority.optional(),
      queue: text.min(1).optional(),
      maxRuntime: taskSpec.shape.maxRuntime,
    }),
    reply: replyOf<{ app: AppView }>(),
  },
  'app.finish': {
    service: 'scheduler',
    summary: 'Ends an app as succeeded or failed.',
    body: z.strictObject({
      id: name,
      state: z.enum(['succeeded', 'failed']).optional(),
      message: text.optional(),
    }),
    reply: replyOf<{ app: AppView }>(),
    urgent: true,
  },
  'app.kill': {
    service: 'scheduler',
    summary: 'Ends an app as killed, and stops its containers.',
    body: z.strictObject({ id: name, message: text.optional() }),
    reply: replyOf<{ app: AppView }>(),
    urgent: true,
  },
  'app.erase': {
    service: 'scheduler',
    summary: 'Deletes the commands, variables and data of an app that has ended.',
    body: z.strictObject({ id: name }),
    reply: replyOf<{ app: AppView }>(),
  },
  'app.get': {
    service: 'scheduler',
    summary: 'Gives one app and its tasks.',
    body: z.strictObject({ id: name }),
    reply: replyOf<{ app: AppView; tasks?: TaskView[] }>(),
  },
  'app.list': {
    service: 'scheduler',
    summary: 'Lists, searches and sorts the apps in memory, the archived ones, or both.',
    body: z
      .strictObject({
        queue: text.optional(),
        user: name.optional(),
        state: z.enum(appStates).optional(),
        tag: text.optional(),
        order: z.enum(['oldest', 'newest']).optional(),
        archived: z.boolean().optional(),
        search: search.optional(),
        /** Only the apps that depend on this one. */
        after: name.optional(),
        sort: z.enum(appSorts).optional(),
        descending: z.boolean().optional(),
        withArchived: z.boolean().optional(),
        reasons: z.boolean().optional(),
        ...paging,
      })
      .refine(
        ({ sort, descending, withArchived }) => sort !== undefined || !(descending || withArchived),
        'needs sort, to have descending or withArchived',
      )
      .refine(
        ({ sort, order, archived }) => sort === undefined || !(order || archived),
        'cannot have order or archived beside sort; use descending and withArchived',
      ),
    reply: replyOf<Page & { apps: AppView[] }>(),
  },
  'app.why': {
    service: 'scheduler',
    summary: "Says why an app's tasks wait, how many asks are ahead, and when it should start.",
    body: z.strictObject({ id: name, outlook: z.boolean().optional() }),
    reply: replyOf<{ reasons: Reason[]; idle?: IdleWarning[] } & Outlook>(),
  },
  'app.preview': {
    service: 'scheduler',
    summary: 'Checks an app as a submission would, and says when it should start. It logs nothing.',
    body: appSpec,
    reply: replyOf<{ queue: string; priority: number } & Outlook>(),
    slow: true,
  },
  'container.list': {
    service: 'scheduler',
    summary: "Lists the containers in memory, or an app's archived ones, oldest first.",
    body: z
      .strictObject({
        app: name.optional(),
        node: name.optional(),
        queue: text.optional(),
        state: z.enum(['running', 'stopping', 'ended']).optional(),
        archived: z.boolean().optional(),
        ...paging,
      })
      .refine(
        ({ archived, app, node, queue, state }) =>
          !archived || (app !== undefined && (node ?? queue ?? state) === undefined),
        'must have app, and no other filter, beside archived',
      ),
    reply: replyOf<Page & { containers: ContainerView[] }>(),
  },
  'container.logs': {
    service: 'scheduler',
    summary: "Reads a container's output from its node.",
    body: z.strictObject({ id: name, from: position.optional(), wait }),
    reply: replyOf<Output>(),
  },
  'container.stats': {
    service: 'scheduler',
    summary:
      'Asks its node what a running container uses. Of one that has ended, it gives the usage from the log.',
    body: z.strictObject({ id: name }),
    reply: replyOf<{ usage: Usage | LiveUsage }>(),
  },
} satisfies CallDeclarations;
