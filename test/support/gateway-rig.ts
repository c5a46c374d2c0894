import { hashSync } from 'bcryptjs';
import { hashOfToken, newSecret } from '#client/home/token';
import { AllotProcess } from './allot-process';
import type { ServiceRig } from './service-rig';

/** A gateway in a process of its own, which ends with the rig. */
export async function serveGateway(rig: ServiceRig, url = 'http://127.0.0.1:0') {
  const copy = new AllotProcess(['serve', 'gateway'], { ...rig.variables, ALLOT_HTTP_URL: url });
  rig.processes.push(copy);
  await copy.until(() => copy.logged('Serving HTTP').length > 0);
  return { copy, base: `http://127.0.0.1:${copy.logged('Serving HTTP')[0].address.port}` };
}

export async function issueToken(rig: ServiceRig, name: string): Promise<string> {
  const token = newSecret();
  const hashes = { tokenHash: hashOfToken(token), passwordHash: hashSync(token, 4) };
  await rig.call('credential.issue', { kind: 'user', name, ...hashes });
  return token;
}
