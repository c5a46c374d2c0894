import type { DeviceInstances, MaintenancePlanned } from '#contracts';
import { isOut } from '#core/resources/amounts/devices-out';
import { instancesInBoth } from '#core/resources/instances';
import type { Node } from './entities';

/** A time in which a node, or some of its devices, gets no work. `startMs` and `untilMs` are dates, which no clock moves. */
export interface MaintenanceWindow extends Readonly<Omit<MaintenancePlanned, 'type' | 'node'>> {
  readonly seq: number;
  readonly startedAtMs?: number;
}

export const hasStarted = ({ startedAtMs }: MaintenanceWindow): boolean => startedAtMs !== undefined;

/** One that starts at once has neither time between the two events that plan and start it. */
export const startMsOf = ({ startMs, startedAtMs }: MaintenanceWindow): number => startMs ?? startedAtMs ?? 0;

/** Whether a window takes away the whole node, or one of these instances. */
export function covers({ devices }: MaintenanceWindow, instances: DeviceInstances | undefined): boolean {
  return !devices || instancesInBoth(devices, instances) !== undefined;
}

/** Whether an admin has drained the instance. The node's own `devicesOut` are apart from that. */
export function isDrained({ maintenance }: Node, device: string, instance: number): boolean {
  return maintenance?.some((one) => hasStarted(one) && isOut(one.devices, device, instance)) ?? false;
}

/** The nodes that have maintenance windows, and the times at which those that are planned start. */
export class MaintenanceCalendar {
  readonly nodes = new Set<Node>();
  private starts: readonly number[] = [];
  private isStale = false;

  /** Distinct and in order. It stays the same array for as long as it has the same times. */
  get startsMs(): readonly number[] {
    if (this.isStale) this.refresh();
    return this.starts;
  }

  count(node: Node, sign: 1 | -1): void {
    if (!node.maintenance) return;
    if (sign > 0) this.nodes.add(node);
    else this.nodes.delete(node);
    this.isStale = true;
  }

  private refresh(): void {
    this.isStale = false;
    const planned = [...this.nodes].flatMap(({ maintenance }) =>
      maintenance!.filter((one) => !hasStarted(one)),
    );
    const starts = [...new Set(planned.map(startMsOf))].sort((a, b) => a - b);
    if (starts.join() !== this.starts.join()) this.starts = starts;
  }
}
