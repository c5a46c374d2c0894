import { Client } from '#client';
import { pastCalls } from '#contracts';
import { Refusal } from '#contracts/wire';

/** Beside `audit.*` and `event.read`, the reads that `audit.query` would answer for the present moment anyway. */
function requireRead(call: string): void {
  if (call.startsWith('audit.') || call === 'event.read' || (pastCalls as readonly string[]).includes(call))
    return;
  throw new Refusal('forbidden', `An auditor's token only reads the cluster; ${call} needs a user's.`);
}

/** On NATS, permissions keep an auditor from acting as the user of the same name. Here the gateway must. */
export class AuditorClient extends Client {
  override call: Client['call'] = async (call, ...rest) => {
    requireRead(call);
    return super.call(call, ...rest);
  };

  override pages: Client['pages'] = (call, ...rest) => {
    requireRead(call);
    return super.pages(call, ...rest);
  };
}
