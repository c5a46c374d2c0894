import { limits } from '#contracts/wire';

/** A heartbeat as it came over NATS. */
export interface RawHeartbeat {
  node: string;
  bytes: Uint8Array;
  reply?: string;
  /** Its sender has sent this request before. */
  isRetry?: boolean;
}

/** A node's last heartbeat. `reply` is set while a repeat of it waits for its answer. */
interface Last extends RawHeartbeat {
  isRepeated: boolean;
}

export interface HeldRequest {
  node: string;
  reply: string;
}

/** About what it takes in memory. */
export function sizeOf({ node, bytes, reply }: RawHeartbeat): number {
  return 256 + node.length + bytes.length + (reply?.length ?? 0);
}

/**
 * Holds back each heartbeat that has the bytes of its node's last one, and passes on the rest in order.
 * It knows nothing of the cluster: whether a repeat still changes nothing is for the registry to say.
 */
export class RepeatFilter {
  private readonly last = new Map<string, Last>();
  private repeated: Last[] = [];
  private readonly requests: HeldRequest[] = [];
  /** Of all that was remembered since `last` was empty. */
  private size = 0;

  constructor(
    private readonly pass: (heartbeat: RawHeartbeat) => void,
    private readonly maxBytes: number = 128 * 2 ** 20,
  ) {}

  take(heartbeat: RawHeartbeat): void {
    const { node, bytes, reply, isRetry } = heartbeat;
    const last = this.last.get(node);
    if (last && !isRetry && !(reply && last.reply) && Buffer.compare(last.bytes, bytes) === 0) {
      if (!last.isRepeated) this.repeated.push(last);
      last.isRepeated = true;
      if (reply) this.requests.push({ node, reply: (last.reply = reply) });
      return;
    }
    if (last) this.forget(last);
    // The bytes are a view of all that the socket gave at once.
    const copy = { ...heartbeat, bytes: new Uint8Array(bytes) };
    this.pass(copy);
    // The registry may pass over a retry, which then is not the last that it has.
    if (isRetry || bytes.length > limits.heartbeatBytes || this.size > this.maxBytes) return;
    this.last.set(node, { node, bytes: copy.bytes, reply: undefined, isRepeated: false });
    this.size += sizeOf(copy);
  }

  /** The nodes that have repeated their last heartbeat, or waited for its answer, since the last call. */
  takeRepeats(): string[] {
    if (this.size > this.maxBytes) {
      for (const last of this.last.values()) this.forget(last);
      this.size = 0;
    }
    const repeated = this.repeated.filter(({ isRepeated }) => isRepeated);
    for (const last of repeated) last.isRepeated = last.reply !== undefined;
    this.repeated = repeated.filter(({ isRepeated }) => isRepeated);
    return repeated.map(({ node }) => node);
  }

  /** Passes on the last heartbeats of nodes that `takeRepeats` has just given. */
  passAgain(nodes: string[]): void {
    for (const node of nodes) {
      const last = this.last.get(node);
      if (last) this.pass({ node, bytes: last.bytes });
    }
  }

  /** The requests held back since the last call. Each must be settled. */
  takeRequests(): HeldRequest[] {
    return this.requests.splice(0);
  }

  /** Whether the caller is to answer it. If not, it has been passed on. */
  settle({ node, reply }: HeldRequest, changesNothing: boolean): boolean {
    const last = this.last.get(node);
    if (last?.reply !== reply) return false;
    last.reply = undefined;
    if (!changesNothing) this.pass({ node, bytes: last.bytes, reply });
    return changesNothing;
  }

  private forget(last: Last): void {
    const { node, bytes, reply, isRepeated } = last;
    if (isRepeated) this.pass({ node, bytes, reply });
    last.isRepeated = false;
    this.last.delete(node);
  }
}
