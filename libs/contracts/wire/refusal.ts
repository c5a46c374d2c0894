export const errorCodes = [
  'invalid',
  'not-found',
  'forbidden',
  'conflict',
  'unavailable',
  'internal',
] as const;
export type ErrorCode = (typeof errorCodes)[number];

/** How the gateway answers each over HTTP. */
export const statusByCode: Record<ErrorCode, number> = {
  invalid: 400,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  unavailable: 503,
  internal: 500,
};

export interface Failure {
  ok: false;
  error: { code: ErrorCode; message: string };
}

/** A request that is turned down. The message names the cause and the way out. */
export class Refusal extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
    this.name = 'Refusal';
  }

  toReply(): Failure {
    return { ok: false, error: { code: this.code, message: this.message } };
  }
}

/** Users' text as it appears inside a message: quoted, escaped, and cut short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80).toWellFormed()}…` : text);
}
