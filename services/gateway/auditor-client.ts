import { Client, type Reply } from '#client';
import { type DescribedTask, pastCalls } from '#contracts';
import { Refusal } from '#contracts/wire';

/** Beside `audit.*` and `event.read`, the reads that `audit.query` would answer for the present moment anyway. */
function requireRead(call: string): void {
  if (call.startsWith('audit.') || call === 'event.read' || (pastCalls as readonly string[]).includes(call))
    return;
  throw new Refusal('forbidden', `An auditor's token only reads the cluster; ${call} needs a user's.`);
}

/** The user of the same name may be the app's owner or an admin, and so have been shown the payload. */
function withoutPayload({ command, cwd, withheld, ...task }: DescribedTask): DescribedTask {
  return (command ?? cwd ?? withheld) === undefined ? task : { ...task, withheld: 'private' };
}

/** On NATS, permissions keep an auditor from acting as the user of the same name. Here the gateway must. */
export class AuditorClient extends Client {
  override call: Client['call'] = async (call, ...rest) => {
    if (call !== 'app.describe') requireRead(call);
    const reply = await super.call(call, ...rest);
    if (call !== 'app.describe') return reply;
    return { ...reply, tasks: (reply as Reply<'app.describe'>).tasks.map(withoutPayload) };
  };

  override pages: Client['pages'] = (call, ...rest) => {
    requireRead(call);
    return super.pages(call, ...rest);
  };
}
