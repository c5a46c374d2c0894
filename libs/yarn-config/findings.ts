import { Refusal } from '#lib/wire';
import type { Place } from './source';

const mostProblems = 20;
const mostWarnings = 200;
const longestMessage = 1000;

class CappedList {
  private readonly kept: string[] = [];
  private count = 0;

  constructor(private readonly most: number) {}

  add(place: Place | undefined, message: string): void {
    if (++this.count > this.most) return;
    const text = place ? `${place.file}:${place.line}: ${message}` : message;
    const short = text.length > longestMessage ? `${text.slice(0, longestMessage)}…` : text;
    // Messages repeat parts of the files, and must be storable whatever those hold.
    this.kept.push(short.toWellFormed().replaceAll('\0', '\uFFFD'));
  }

  lines(): string[] {
    return this.count > this.most ? [...this.kept, `… and ${this.count - this.most} more.`] : this.kept;
  }
}

/** Collects what is wrong or doubtful, so that one attempt shows all of it. */
export class Findings {
  private readonly problemList = new CappedList(mostProblems);
  private readonly warningList = new CappedList(mostWarnings);

  problem(place: Place | undefined, message: string): void {
    this.problemList.add(place, message);
  }

  warn(place: Place | undefined, message: string): void {
    this.warningList.add(place, message);
  }

  /** Gives the warnings, or refuses if there was any problem. */
  conclude(): string[] {
    const problems = this.problemList.lines();
    if (problems.length > 0) throw new Refusal('invalid', problems.join('\n'));
    return this.warningList.lines();
  }
}
