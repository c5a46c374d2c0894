import { z } from 'zod';
import { limits } from '#contracts/wire';
import { duration } from '../duration';
import { name, position } from '../fields';
import type { Output } from '../replies';
import { terminal, windowSize } from '../terminal';
import { type CallDeclarations, replyOf } from './declaration';

const wait = duration(0, limits.waitSeconds).optional();
/** Without `session`, that of the container's own command. */
const address = { id: name, session: name.optional() };

export const sessionStart = z.strictObject({
  command: z
    .array(z.string(), 'must be a list: the program, then each argument')
    .refine(([program]) => Boolean(program), 'must start with the program to run')
    .refine(
      (command) => new Blob(command).size + command.length <= limits.payloadBytes,
      `must have at most ${limits.payloadBytes} bytes`,
    ),
  stdin: z.boolean().optional(),
  terminal: terminal.optional(),
});

export const sessionInput = z.strictObject({
  from: position.optional(),
  data: z
    .base64()
    .max(4 * Math.ceil(limits.inputBytes / 3), `must hold at most ${limits.inputBytes} bytes`)
    .optional(),
  end: z.boolean().optional(),
  size: windowSize.optional(),
  hangUp: z.boolean().optional(),
});

export interface SessionOutput {
  output: Output['output'];
  offset: number;
  /** Once the command has ended and this is the last of its output. A signal counts as 128 and its number. */
  exitCode?: number;
  hungUp?: true;
}

export interface SessionReceipt {
  /** The bytes of input that the node has taken in all. */
  received: number;
  /** It takes no more. */
  closed?: true;
}

export const sessionCalls = {
  'container.exec': {
    service: 'scheduler',
    summary: 'Starts a command inside a running container, as a session that the caller names.',
    body: z.strictObject({ id: name, session: name, ...sessionStart.shape }),
    reply: replyOf<{ session: string }>(),
  },
  'session.read': {
    service: 'scheduler',
    summary: "Reads a session's output, and frees what comes before it.",
    body: z.strictObject({ ...address, from: position.optional(), wait }),
    reply: replyOf<SessionOutput>(),
  },
  'session.write': {
    service: 'scheduler',
    summary: "Sends a session its input or its window's size, or hangs it up.",
    body: z
      .strictObject({ ...address, ...sessionInput.shape, wait })
      .refine(({ from, data, end }) => from !== undefined || (data === undefined && !end), {
        path: ['from'],
        message: 'must say how many bytes of input came before',
      }),
    reply: replyOf<SessionReceipt>(),
  },
} satisfies CallDeclarations;
