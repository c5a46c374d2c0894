import { once } from 'node:events';
import { createServer } from 'node:net';

/** Whether something on this machine keeps a job from listening on a TCP port. */
export async function isPortTaken(port: number): Promise<boolean> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(port), 'listening');
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
  }
  await once(server.close(), 'close');
  return false;
}
