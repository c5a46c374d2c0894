import { type Event, type LoggedEvent, eventTypes } from '#contracts';
import { type Writer, limits, subjects } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { audienceOf, eventView, fitted } from '#core/views/audience';
import { bytesOf } from '#core/views/page';
import type { Bus } from './ports';

/** The types that get a message of their own. Grants and ends of containers are too many for that. */
export const noticedTypes: ReadonlySet<string> = new Set(
  eventTypes.filter((type) =>
    /^(app|reservation|node|maintenance|queue|config)\.|^container\.(warned|idle|cleared)$|^budget\.(reached|renewed)$/.test(
      type,
    ),
  ),
);

/** One event, which is published on its own subject once its commit has landed. */
export interface Notice {
  type: string;
  seq: number;
  writer: Writer;
  /** Absent: every user may hear it. */
  owner: string | undefined;
  /** The event's JSON, as the log has it. */
  text: string;
}

/** Takes the state just before the event: by the commit's end, its app may have been archived. */
export function noticeOf(state: Cluster, event: Event, text: string, writer: Writer): Notice | undefined {
  if (!noticedTypes.has(event.type)) return undefined;
  const { to, user } = audienceOf(state, event);
  return to === 'auditors' ? undefined : { type: event.type, seq: state.seq + 1, writer, owner: user, text };
}

/** For a server whose `max_payload` is below a page: leaves out the largest fields until the rest fits. */
function cutTo(maxBytes: number, event: object): object {
  if (bytesOf(event) <= maxBytes) return event;
  const fields = Object.entries(event).sort(([, one], [, other]) => bytesOf(one) - bytesOf(other));
  const shortened = (): object => ({ ...Object.fromEntries(fields), shortened: true });
  while (fields.length > 0 && bytesOf(shortened()) > maxBytes) fields.pop();
  return shortened();
}

/** The event as `event.read` gives it to a user. */
function bodyOf({ type, seq, writer, owner, text }: Notice, at: string, maxBytes: number): string {
  // Most are built from the log's text, with no second serialization. Two types have a `user` of their own.
  if (owner !== undefined && type !== 'app.erased' && type !== 'budget.reached') {
    // A user's name holds nothing that JSON escapes.
    const body = `{"seq":${seq},"at":"${at}","writer":"${writer}",${text.slice(1, -1)},"user":"${owner}"}`;
    if (body.length * 3 <= maxBytes) return body;
  }
  const logged: LoggedEvent = { seq, at, writer, ...(JSON.parse(text) as Event) };
  const shown = eventView(logged, owner, false);
  const body = JSON.stringify(shown);
  return Buffer.byteLength(body) <= maxBytes ? body : JSON.stringify(cutTo(maxBytes, fitted(shown)));
}

/** Publishes the notices of one transaction, which has landed. */
export function publishNotices(bus: Bus, notices: readonly Notice[], atMs: number): void {
  if (notices.length === 0) return;
  const at = new Date(atMs).toISOString();
  const maxBytes = Math.min(bus.maxPayload, limits.pageBytes);
  for (const notice of notices) {
    const { type, owner } = notice;
    const subject = owner === undefined ? subjects.cluster(type) : subjects.event(type, owner);
    bus.publish(subject, bodyOf(notice, at, maxBytes));
  }
}
