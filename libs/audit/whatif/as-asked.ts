import type {
  AppSubmitted,
  ContainerEnded,
  EventOf,
  ReservationDefinition,
  ReservationSpec,
  TaskRecord,
} from '#contracts';
import type { Container } from '#core/cluster/entities';
import { requireNode } from '#core/cluster/lookup';
import { allocate } from '#core/commands/allocate';
import { endApp, endAppsIfDone } from '#core/commands/end-app';
import { endContainer } from '#core/commands/end-container';
import { takeHeartbeat } from '#core/commands/heartbeat';
import { cancelWindows } from '#core/commands/maintenance';
import { loseNode, removeNode, silenceNode, updateNode } from '#core/commands/manage-node';
import { createReservation, deleteReservation, updateReservation } from '#core/commands/reserve';
import type { HashedApp } from '#core/commands/submit';
import type { HashedTask } from '#core/commands/task-record';
import { updateApp } from '#core/commands/update-app';
import type { AppAction, Change } from './scenario';

// Turns events back into the requests that led to them, without what a configuration made of those.

function taskAsAsked(record: TaskRecord): HashedTask {
  const {
    asked,
    resources,
    devices: _devices,
    partition,
    partitionByDefault,
    stated,
    runtimeByDefault,
    ...rest
  } = record;
  // A field that a request does not have was derived from it, and must be named above and undone below.
  const unchanged = rest satisfies Record<Exclude<keyof typeof rest, keyof HashedTask>, never>;
  return {
    ...unchanged,
    // In a change, leaving it out would keep the earlier value.
    keepGoing: record.keepGoing ?? false,
    after: record.after ?? [],
    onePerNode: record.onePerNode ?? false,
    resources: stated ?? asked ?? resources,
    maxRuntime: runtimeByDefault ? undefined : record.maxRuntime,
    partition: partitionByDefault ? undefined : partition,
  };
}

export function appAsAsked(event: AppSubmitted): HashedApp {
  const { app: id, name, tags, open, reservation, fingerprint, master, tasks } = event;
  return {
    id,
    name,
    tags,
    open,
    reservation,
    fingerprint,
    after: event.after,
    queue: event.askedQueue,
    priority: event.askedPriority,
    lifetime: event.askedLifetime,
    master: master && taskAsAsked(master),
    tasks: tasks.map(taskAsAsked),
  } satisfies Record<keyof HashedApp, unknown>;
}

function bookingAsAsked({
  arrivalMs,
  deadlineMs,
  stages,
  ...rest
}: ReservationDefinition): Omit<ReservationSpec, 'id' | 'queue'> {
  return {
    ...rest,
    arrival: arrivalMs,
    deadline: deadlineMs,
    stages: stages.map(({ asked, resources, count, gang, duration, fallbackResources }) => ({
      resources: asked ?? resources,
      fallbackResources,
      count,
      gang,
      duration,
    })),
  };
}

type ClusterEvent = EventOf<
  | 'node.registered'
  | 'node.changed'
  | 'node.silent'
  | 'node.lost'
  | 'node.removed'
  | 'node.assigned'
  | 'node.draining'
  | 'node.revived'
  | 'maintenance.planned'
  | 'maintenance.ended'
  | 'reservation.created'
  | 'reservation.updated'
  | 'reservation.ended'
>;
export type AppEvent = EventOf<'task.added' | 'task.changed' | 'app.updated' | 'app.ended'>;

/**
 * The request behind an event, or undefined if it was the scheduler's own decision. Whoever was an admin then
 * counts as one in the replay.
 */
export function changeOf(event: ClusterEvent): Change['apply'] | undefined {
  switch (event.type) {
    case 'node.registered':
    case 'node.changed':
      return (draft) => takeHeartbeat(draft, event.node, event.description);
    case 'node.silent':
      return (draft) => silenceNode(draft, requireNode(draft.state, event.node));
    case 'node.lost':
      return (draft) => loseNode(draft, requireNode(draft.state, event.node));
    case 'node.removed':
      return (draft) => removeNode(draft, event.node, 'admin');
    case 'node.assigned':
      return (draft) => updateNode(draft, { id: event.node, partition: event.partition }, 'admin');
    case 'node.draining':
      // The `node.removed` that follows is replayed, and the node may well have fewer containers in the replay.
      if (event.remove || event.window) return undefined;
      return (draft) => updateNode(draft, { id: event.node, drain: true, timeout: event.timeout }, 'admin');
    case 'node.revived':
      if (event.window) return undefined;
      return (draft) => updateNode(draft, { id: event.node, drain: false }, 'admin');
    case 'maintenance.planned': {
      const { node: id, startMs: at, untilMs: until, reason = '', devices, timeout } = event;
      return (draft) => updateNode(draft, { id, drain: true, at, until, reason, devices, timeout }, 'admin');
    }
    case 'maintenance.ended':
      if (event.reason !== 'cancelled') return undefined;
      return (draft) =>
        cancelWindows(
          draft,
          requireNode(draft.state, event.node),
          event.devices,
          'admin',
          ({ startMs }) => startMs === event.startMs,
        );
    case 'reservation.created': {
      const spec = { ...bookingAsAsked(event.definition), id: event.reservation, queue: event.askedQueue };
      return (draft) => createReservation(draft, spec, event.by);
    }
    case 'reservation.updated': {
      const spec = { ...bookingAsAsked(event.definition), id: event.reservation };
      return event.by === undefined ? undefined : (draft): unknown => updateReservation(draft, spec, 'admin');
    }
    case 'reservation.ended':
      if (event.reason !== 'deleted') return undefined;
      return (draft) => deleteReservation(draft, event.reservation, 'admin');
  }
}

/**
 * A node's report that it could not start a container, or keep it. In a replay that befalls the same attempt, if it
 * is on that node then.
 */
export function lossOf(
  { task, index, attempt, nodeId }: Container,
  { nodeDied }: ContainerEnded,
): Change['apply'] {
  const [app, name] = [task.app.id, task.record.name];
  return (draft) => {
    const lost = [...(draft.state.nodes.get(nodeId)?.containers ?? [])].filter(
      (one) =>
        one.index === index &&
        one.attempt === attempt &&
        one.task.app.id === app &&
        one.task.record.name === name,
    );
    for (const container of lost)
      endContainer(draft, container, { reason: 'node-lost', nodeDied }, { by: nodeId });
    endAppsIfDone(draft, lost);
  };
}

/** `own`: the app itself did it. A kill or a move comes from outside. */
export function actOf(event: AppEvent): { app: string; own: boolean; apply: AppAction['apply'] } | undefined {
  switch (event.type) {
    case 'task.added':
    case 'task.changed': {
      const task = taskAsAsked(event.task);
      for (const field of event.kept ?? []) task[field] = undefined;
      const asked = { tasks: [task], release: [] };
      return { app: event.app, own: true, apply: (draft, app) => allocate(draft, app, asked, app.user) };
    }
    case 'app.updated': {
      const asked = {
        id: event.app,
        queue: event.askedQueue,
        priority: event.askedPriority,
        maxRuntime: event.maxRuntime,
      };
      return { app: event.app, own: false, apply: (draft, app) => updateApp(draft, app, asked, event.by) };
    }
    case 'app.ended': {
      // An app's keep-alive calls are not in the log, so a replay cannot find out by itself that one fell
      // silent.
      const fellSilent = event.state === 'failed' && event.message?.endsWith('(appExpiry).');
      if (event.by === undefined && !fellSilent) return undefined;
      const apply: AppAction['apply'] = (draft, app) =>
        endApp(draft, app, event, { by: event.by ?? app.user });
      return { app: event.app, own: event.state !== 'killed', apply };
    }
  }
}
