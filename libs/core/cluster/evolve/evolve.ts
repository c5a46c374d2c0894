import type { Event } from '#contracts';
import { shortestGapMs } from '../clock';
import type { Cluster } from '../cluster';
import { logRestored } from '../epochs';
import { appAdmitted, appEnded, appPaused, appResumed, appSubmitted, appUpdated } from './apps';
import { retryDue } from './attempts';
import { budgetReached } from './budget-marks';
import { budgetCarried, budgetOpened, budgetRenewed } from './budgets';
import { clockSet, clockStepped, noteGap } from './clock';
import { configApplied, queueCreated, queueRemoved } from './configuration';
import { containerEnded, containerGranted, containerStopping, containerStuck } from './containers';
import { containerCleared, containerIdle, gpusMeasured } from './gpu-use';
import { holdEnded, holdPlaced } from './holds';
import { rulesChanged } from './implied';
import { limitHeld, limitReleased } from './limit-holds';
import { maintenanceEnded, maintenancePlanned, maintenanceStarted } from './maintenance';
import {
  nodeAssigned,
  nodeChanged,
  nodeDrained,
  nodeDraining,
  nodeLost,
  nodeRegistered,
  nodeRemoved,
  nodeRevived,
  nodeSilent,
} from './nodes';
import {
  containerSpared,
  containerWarned,
  preemptionAccepted,
  preemptionProposed,
  preemptionRejected,
  preemptionWithdrawn,
} from './preemption';
import {
  reservationCreated,
  reservationEnded,
  reservationRecurred,
  reservationStarted,
  reservationUpdated,
  roomReleased,
  roomReserved,
} from './reservations';
import { historyRetired } from './retirement';
import { taskAdded, taskChanged, taskReady, taskWaiting } from './tasks';

/**
 * The only way in which the state changes. It runs no policy, so that a log replays the same under any
 * later configuration or code, and it throws on an event that cannot have happened.
 */
export function evolve(state: Cluster, event: Event, atMs: number): void {
  if (atMs - state.atMs >= shortestGapMs) noteGap(state, atMs);
  state.seq++;
  state.atMs = atMs;
  switch (event.type) {
    case 'container.granted':
      return containerGranted(state, event);
    case 'container.ended':
      return containerEnded(state, event);
    case 'retry.due':
      return retryDue(state, event);
    case 'container.stopping':
      return containerStopping(state, event);
    case 'container.stuck':
      return containerStuck(state, event);
    case 'app.submitted':
      return appSubmitted(state, event);
    case 'app.ended':
      return appEnded(state, event);
    case 'app.admitted':
      return appAdmitted(state, event);
    case 'app.updated':
      return appUpdated(state, event);
    case 'app.paused':
      return appPaused(state, event);
    case 'app.resumed':
      return appResumed(state, event);
    case 'hold.placed':
      return holdPlaced(state, event);
    case 'hold.ended':
      return holdEnded(state, event);
    case 'limit.held':
      return limitHeld(state, event);
    case 'limit.released':
      return limitReleased(state, event);
    case 'task.added':
      return taskAdded(state, event);
    case 'task.changed':
      return taskChanged(state, event);
    case 'task.ready':
      return taskReady(state, event);
    case 'task.waiting':
      return taskWaiting(state, event);
    case 'container.warned':
      return containerWarned(state, event);
    case 'container.spared':
      return containerSpared(state, event);
    case 'container.idle':
      return containerIdle(state, event);
    case 'container.cleared':
      return containerCleared(state, event);
    case 'gpus.measured':
      return gpusMeasured(state, event);
    case 'preemption.proposed':
      return preemptionProposed(state, event);
    case 'preemption.accepted':
      return preemptionAccepted(state, event);
    case 'preemption.rejected':
      return preemptionRejected(state, event);
    case 'preemption.withdrawn':
      return preemptionWithdrawn(state, event);
    case 'reservation.created':
      return reservationCreated(state, event);
    case 'reservation.updated':
      return reservationUpdated(state, event);
    case 'reservation.started':
      return reservationStarted(state, event);
    case 'reservation.recurred':
      return reservationRecurred(state, event);
    case 'reservation.ended':
      return reservationEnded(state, event);
    case 'room.reserved':
      return roomReserved(state, event);
    case 'room.released':
      return roomReleased(state, event);
    case 'node.registered':
      return nodeRegistered(state, event);
    case 'node.changed':
      return nodeChanged(state, event);
    case 'node.assigned':
      return nodeAssigned(state, event);
    case 'node.silent':
      return nodeSilent(state, event);
    case 'node.lost':
      return nodeLost(state, event);
    case 'node.removed':
      return nodeRemoved(state, event);
    case 'node.draining':
      return nodeDraining(state, event);
    case 'node.drained':
      return nodeDrained(state, event);
    case 'maintenance.planned':
      return maintenancePlanned(state, event);
    case 'maintenance.started':
      return maintenanceStarted(state, event);
    case 'maintenance.ended':
      return maintenanceEnded(state, event);
    case 'node.revived':
      return nodeRevived(state, event);
    case 'queue.created':
      return queueCreated(state, event);
    case 'queue.removed':
      return queueRemoved(state, event);
    case 'config.applied':
      return configApplied(state, event);
    case 'budget.opened':
      return budgetOpened(state, event);
    case 'budget.renewed':
      return budgetRenewed(state, event);
    case 'budget.carried':
      return budgetCarried(state, event);
    case 'budget.reached':
      return budgetReached(state, event);
    case 'credential.issued':
      return state.credentials.issue(event, state.seq, atMs);
    case 'credential.revoked':
      return state.credentials.revoke(event, state.seq);
    case 'history.retired':
      return historyRetired(state, event);
    case 'log.restored':
      return logRestored(state, event);
    case 'rules.changed':
      return rulesChanged(state, event);
    case 'clock.stepped':
      return clockStepped(state, event);
    case 'clock.set':
      return clockSet(state, event);
    case 'container.entered':
    case 'app.erased':
      return;
    default:
      throw new Error(`Event ${state.seq} has the unknown type ${(event satisfies never as Event).type}`);
  }
}
