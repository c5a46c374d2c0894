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

/** What is wrong or doubtful in a configuration, apart from its place, for an editor to show there. */
export interface Finding {
  severity: 'error' | 'warning';
  file?: string;
  line?: number;
  message: string;
}

export interface Failure {
  ok: false;
  error: {
    code: ErrorCode;
    message: string;
    /** With a `conflict` of `event.read`: the last cursor that the restore left standing. */
    resume?: { after: number; epoch: number };
    /** With a configuration that is `invalid`: each line of the message, and the warnings. */
    findings?: Finding[];
  };
}

/** A request that is turned down. The message names the cause and the way out. */
export class Refusal extends Error {
  /** With a `conflict` of `event.read`: the last cursor that the restore left standing. */
  declare readonly resume?: Failure['error']['resume'];
  /** With a configuration that is `invalid`: each line of the message, and the warnings. */
  declare readonly findings?: Finding[];

  constructor(
    readonly code: ErrorCode,
    message: string,
    resume?: Failure['error']['resume'],
    findings?: Finding[],
  ) {
    super(message);
    this.name = 'Refusal';
    if (resume) this.resume = resume;
    if (findings) this.findings = findings;
  }

  static fromReply({ error }: Failure): Refusal {
    return new Refusal(error.code, error.message, error.resume, error.findings);
  }

  toReply(): Failure {
    const { code, message, resume, findings } = this;
    return { ok: false, error: { code, message, ...(resume && { resume }), ...(findings && { findings }) } };
  }
}

/** Users' text as it appears inside a message: quoted, escaped, and cut short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80).toWellFormed()}…` : text);
}
