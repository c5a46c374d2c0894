import type { Body, DeviceInstances } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { Draft } from '#core/cluster/draft';
import type { Node } from '#core/cluster/entities';
import { type MaintenanceWindow, hasStarted, startMsOf } from '#core/cluster/maintenance';
import { isSameJson } from '#core/collections/same-json';
import { isOut, readDevicesOut } from '#core/resources/amounts/devices-out';
import { instancesInBoth, instancesWithout, listInstances } from '#core/resources/instances';

export type WindowRequest = Pick<MaintenanceWindow, 'startMs' | 'untilMs' | 'reason' | 'devices' | 'timeout'>;

const isoOf = (atMs: number): string => new Date(atMs).toISOString();
const invalid = (message: string): Refusal => new Refusal('invalid', `${message}.`);

/** An instance that the node has lost for the moment counts too, since those are the ones that get repaired. */
function hasInstance(
  { description, formerCapacity, maintenance = [] }: Node,
  device: string,
  instance: number,
): boolean {
  const key = `${device}[${instance}]`;
  return (
    Object.keys({ ...formerCapacity, ...description.capacity }).some((name) => name.startsWith(key)) ||
    [description.devicesOut, ...maintenance.map(({ devices }) => devices)].some((out) =>
      isOut(out, device, instance),
    )
  );
}

function readDevices({ state }: Draft, node: Node, written: DeviceInstances): DeviceInstances {
  const devices = readDevicesOut(written, state.config.devices, 'devices');
  if (!devices)
    throw invalid('devices: names no instance; write {gpu: [3]}, or leave it out for the whole node');
  const unknown = listInstances(devices).find(({ device, instance }) => !hasInstance(node, device, instance));
  if (!unknown) return devices;
  const { device, instance } = unknown;
  const known = Array.from({ length: limits.deviceInstances }, (_, one) => one).filter((one) =>
    hasInstance(node, device, one),
  );
  const has = known.length > 0 ? `its instances are ${known.join(', ')}` : `it has no ${device} at all`;
  throw invalid(`devices: node ${quote(node.id)} has no ${device}[${instance}]; ${has}`);
}

/** Whether a window is for the same node or some of the same instances. */
export function sharesTarget(window: MaintenanceWindow, devices: DeviceInstances | undefined): boolean {
  return window.devices ? instancesInBoth(window.devices, devices) !== undefined : !devices;
}

/** A request replaces the windows for the same target that start at the same time or, if it is for now, have started. */
export function windowsReplacedBy(
  { maintenance = [] }: Node,
  { startMs, devices }: WindowRequest,
): MaintenanceWindow[] {
  return maintenance.filter(
    (window) =>
      sharesTarget(window, devices) &&
      (startMs === undefined ? hasStarted(window) : window.startMs === startMs),
  );
}

export function isRepeated(node: Node, request: WindowRequest): boolean {
  const termsOf = ({ untilMs, reason, devices, timeout }: WindowRequest): object => ({
    untilMs,
    reason,
    devices,
    timeout,
  });
  if (request.startMs === undefined && !request.devices && !node.drain?.planned) return false;
  return windowsReplacedBy(node, request).some((window) => isSameJson(termsOf(window), termsOf(request)));
}

function checkPlan({ nowMs }: Draft, node: Node, request: WindowRequest): void {
  const { startMs, untilMs, devices } = request;
  if (startMs !== undefined && startMs < nowMs)
    throw invalid(
      `at: ${isoOf(startMs)} is past, since it is now ${isoOf(nowMs)}; leave it out to drain at once`,
    );
  if (untilMs !== undefined && untilMs <= (startMs ?? nowMs))
    throw invalid(
      `until: must be after ${startMs === undefined ? 'now' : 'at'}, which is ${isoOf(startMs ?? nowMs)}`,
    );
  for (const [field, timeMs = 0] of [
    ['at', startMs],
    ['until', untilMs],
  ] as const)
    if (timeMs > nowMs + limits.bookingSeconds * 1000)
      throw invalid(`${field}: must be within ${limits.bookingSeconds / 86_400} days from now`);
  const ending = windowsReplacedBy(node, request).filter(
    (one) => !one.devices || !instancesWithout(one.devices, devices),
  );
  if ((node.maintenance?.length ?? 0) - ending.length >= limits.maintenanceWindows)
    throw invalid(
      `Node ${quote(node.id)} is at its limit of ${limits.maintenanceWindows} maintenance windows; cancel one`,
    );
}

function checkCancellation(node: Node, { startMs, devices }: WindowRequest): void {
  const windows = (node.maintenance ?? []).filter((window) => sharesTarget(window, devices));
  if (startMs === undefined || windows.some((window) => Math.floor(startMsOf(window)) === startMs)) return;
  const others =
    windows.length > 0
      ? `; the others start at ${windows.map((one) => isoOf(startMsOf(one))).join(', ')}`
      : '';
  throw new Refusal(
    'not-found',
    `at: node ${quote(node.id)} has no such maintenance window at ${isoOf(startMs)}${others}.`,
  );
}

/** Checks what a `node.update` says about maintenance. Undefined if it says nothing, as a plain drain or revival does. */
export function readWindowRequest(
  draft: Draft,
  node: Node,
  body: Body<'node.update'>,
): WindowRequest | undefined {
  const { drain, at: startMs, until: untilMs, timeout } = body;
  const named = (['until', 'reason', 'at', 'devices'] as const).find((field) => body[field] !== undefined);
  if (!named) return undefined;
  if (drain === undefined || (!drain && (named === 'until' || named === 'reason')))
    throw invalid(`${named}: only a drain has that; add drain: true`);
  const devices = body.devices && readDevices(draft, node, body.devices);
  if (devices && timeout !== undefined)
    throw invalid(
      'timeout: only the drain of a whole node has one. What runs on a drained device goes on until it ends or is killed',
    );
  const request = {
    startMs,
    untilMs,
    reason: body.reason?.trim() || undefined,
    devices,
    timeout: devices ? undefined : (timeout ?? (draft.state.config.drainTimeout || undefined)),
  };
  if (!drain) checkCancellation(node, request);
  else if (!isRepeated(node, request)) checkPlan(draft, node, request);
  return request;
}
