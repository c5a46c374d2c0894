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
  error: {
    code: ErrorCode;
    message: string;
    /** With a `conflict` of `event.read`: the last cursor that the restore left standing. */
    resume?: { after: number; epoch: number };
  };
}

/** A request that is turned down. The message names the cause and the way out. */
export class Refusal extends Error {
  /** With a `conflict` of `event.read`: the last cursor that the restore left standing. */
  declare readonly resume?: Failure['error']['resume'];

  constructor(
    readonly code: ErrorCode,
    message: string,
    resume?: Failure['error']['resume'],
  ) {
    super(message);
    this.name = 'Refusal';
    if (resume) this.resume = resume;
  }

  static fromReply({ error }: Failure): Refusal {
    return new Refusal(error.code, error.message, error.resume);
  }

  toReply(): Failure {
    const { code, message, resume } = this;
    return { ok: false, error: { code, message, ...(resume && { resume }) } };
  }
}

/** Users' text as it appears inside a message: quoted, escaped, and cut short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80).toWellFormed()}…` : text);
}
