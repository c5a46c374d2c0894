import type { ContainerIdle, Event, GpuTime, GpusMeasured } from '#contracts';
import { afterSetting } from '../arithmetic/clock';
import { queuesDownTo, settingOf } from '../arithmetic/queue-rules';
import type { DecisionAudit } from '../decision-audit';
import type { AuditedContainer } from '../grants/entries';
import type { Ledger } from '../grants/ledger';

const hasGpus = ({ task }: AuditedContainer): boolean => task.devices?.includes('gpu') ?? false;

/** Checks that no more GPU time is logged than was held, and that a job was warned before it was stopped as idle. */
export class GpuAudit implements DecisionAudit {
  private readonly measuredAtMs = new Map<AuditedContainer, number>();
  private readonly warnings = new Map<AuditedContainer, { atMs: number; timeout: number }>();

  constructor(private readonly ledger: Ledger) {}

  take(event: Event, _seq: number, atMs: number): string | undefined {
    switch (event.type) {
      case 'gpus.measured':
        return this.measure(event, atMs);
      case 'container.idle': {
        const breach = this.warn(event, atMs);
        return breach && `Container ${event.container} cannot have been warned as idle: ${breach}.`;
      }
      case 'container.cleared': {
        const container = this.ledger.container(event.container);
        if (container && this.warnings.delete(container)) return undefined;
        return `Container ${event.container} was cleared of a warning that it did not have.`;
      }
      case 'container.ended': {
        if (!event.gpuTime && this.measuredAtMs.size + this.warnings.size === 0) return undefined;
        const container = this.ledger.container(event.container);
        if (!container) return undefined;
        const breach = event.gpuTime && this.timeBreach(event.container, event.by, event.gpuTime, atMs);
        this.measuredAtMs.delete(container);
        this.warnings.delete(container);
        return breach;
      }
      case 'clock.set':
        for (const [container, ms] of this.measuredAtMs)
          this.measuredAtMs.set(container, afterSetting(event, ms));
        for (const warning of this.warnings.values()) warning.atMs = afterSetting(event, warning.atMs);
        return undefined;
      default:
        return undefined;
    }
  }

  /** Why Allot may not stop it as idle now. */
  stopBreach(container: AuditedContainer, atMs: number): string | undefined {
    const { app, task } = container;
    const warning = this.warnings.get(container);
    if (!warning) return 'it had no warning';
    if (warning.timeout !== this.timeoutOf(container))
      return 'the idleGpuTimeout had changed since its warning';
    if (atMs - warning.atMs < warning.timeout * 500) return 'its warning was not half an idleGpuTimeout old';
    const isAtWork = (other: AuditedContainer): boolean =>
      other.task.name === task.name && !other.stoppedAs && !this.warnings.has(other);
    return task.gang && app.containers.some(isAtWork) ? 'a member of its gang was not idle' : undefined;
  }

  private timeoutOf({ app }: AuditedContainer): number {
    return settingOf(queuesDownTo(this.ledger.limits.config, app.queues.at(-1)!), 'idleGpuTimeout') ?? 0;
  }

  private warn({ container: id, seconds, timeout }: ContainerIdle, atMs: number): string | undefined {
    const container = this.ledger.container(id);
    if (!container?.task.command || !hasGpus(container)) return 'it was no running command with a GPU';
    this.warnings.set(container, { atMs, timeout });
    if (!timeout || timeout !== this.timeoutOf(container))
      return `its queue had no idleGpuTimeout of ${timeout} s`;
    if (!(seconds >= timeout / 2)) return 'it had not been idle for half the idleGpuTimeout';
    return seconds * 1000 < atMs - container.startedAtMs + 1 ? undefined : 'it had not run for that long';
  }

  private measure({ node, containers }: GpusMeasured, atMs: number): string | undefined {
    for (const time of containers) {
      const breach = this.timeBreach(time.container, node, time, atMs);
      if (breach) return breach;
      this.measuredAtMs.set(this.ledger.container(time.container)!, atMs);
    }
    return undefined;
  }

  /** The end of a preempted container has a `cause`, and so does not name its node in `by`. */
  private timeBreach(id: string, node: string | undefined, time: GpuTime, atMs: number): string | undefined {
    const container = this.ledger.container(id);
    if (!container || !hasGpus(container) || (node ?? container.node.id) !== container.node.id)
      return `Container ${id} was measured, but had no GPU of that node.`;
    const heldMs = atMs - (this.measuredAtMs.get(container) ?? container.startedAtMs);
    const isPossible = time.used >= 0 && time.used <= time.measured && time.measured * 1000 < heldMs + 1;
    return isPossible
      ? undefined
      : `Container ${id} cannot have used ${time.used} s of ${time.measured} s measured, in ${heldMs / 1000} s.`;
  }
}
