const dayMs = 86_400_000;

/** The clocks of an IANA zone. A reading is the time in UTC that looks the same. */
export class ZoneClock {
  private static readonly known = new Map<string, ZoneClock>();
  private readonly format: Intl.DateTimeFormat;
  private readonly leadByDay = new Map<number, number>();

  private constructor(timeZone: string) {
    this.format = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  }

  static of(name: string): ZoneClock {
    if (!this.known.has(name)) this.known.set(name, new ZoneClock(name));
    return this.known.get(name)!;
  }

  /** When the clocks show `byMs` more than at `fromMs`. A repeated reading is the first; a skipped one is late. */
  later(fromMs: number, byMs: number): number {
    const reading = fromMs + this.leadAt(fromMs) + byMs;
    const tries = [reading - dayMs, reading + dayMs].map((nearMs) => reading - this.leadAt(nearMs));
    return tries.find((atMs) => atMs + this.leadAt(atMs) === reading) ?? tries[0]!;
  }

  /** The starts of the days, in UTC, on which the clocks change. */
  changeDays(fromMs: number, toMs: number): number[] {
    const days: number[] = [];
    for (let day = Math.floor(fromMs / dayMs); day * dayMs < toMs; day++)
      if (this.leadOn(day) !== this.leadOn(day + 1)) days.push(day * dayMs);
    return days;
  }

  private leadAt(atMs: number): number {
    const day = Math.floor(atMs / dayMs);
    return this.leadOn(day) === this.leadOn(day + 1) ? this.leadOn(day) : this.read(atMs);
  }

  private leadOn(day: number): number {
    if (!this.leadByDay.has(day)) this.leadByDay.set(day, this.read(day * dayMs));
    return this.leadByDay.get(day)!;
  }

  private read(atMs: number): number {
    const secondMs = Math.floor(atMs / 1000) * 1000;
    return Date.parse(`${this.format.format(secondMs).replace(' ', 'T')}Z`) - secondMs;
  }
}
