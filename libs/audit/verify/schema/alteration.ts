/** One way in which the database's definitions differ from those that the migrations made. */
export interface Alteration {
  /** The table, view or function, such as `allot.events`. */
  object: string;
  /** Follows the object's name in a sentence. */
  problem: string;
  /** Scripts that put it right, the gentlest first. Repair stops at the first that succeeds. */
  fixes: string[];
  /** What an admin must do where there are no fixes. */
  advice?: string;
  /** It lowers a guard but changes no answer, so `verify` warns of it and can still pass. */
  onlyWarns?: boolean;
}

export function describeAlteration({ object, problem, advice }: Alteration): string {
  return `${object} ${problem}. ${advice ?? 'Once you know the cause, run "allot audit repair".'}`;
}
