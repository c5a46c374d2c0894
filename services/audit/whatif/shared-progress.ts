import type { WhatifProgress } from '#contracts';

const stages = ['waiting', 'reading', 'new', 'old'] as const;

/** How far a replay is, in memory that two threads share: a replay never pauses to send a message. */
export class SharedProgress {
  constructor(readonly cells: Float64Array = new Float64Array(new SharedArrayBuffer(16))) {}

  /** `value` is a position while the log is read, and then a percentage. */
  write(stage: WhatifProgress['stage'], value: number): void {
    this.cells[1] = value;
    this.cells[0] = stages.indexOf(stage);
  }

  read(): WhatifProgress {
    const [stage, value] = [stages[this.cells[0]!]!, this.cells[1]!];
    if (stage === 'waiting') return { stage };
    return stage === 'reading' ? { stage, position: value } : { stage, percent: value };
  }
}
