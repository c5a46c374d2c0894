import { type Finding, Refusal, limits } from '#contracts/wire';
import { fitting } from '#core/views/page';
import type { Place } from '../source';

const maxProblems = 20;
const maxWarnings = 200;
const longestMessage = 1000;

/** Messages repeat parts of the files, and must be storable whatever those hold. */
function storable(text: string): string {
  const short = text.length > longestMessage ? `${text.slice(0, longestMessage)}…` : text;
  return short.toWellFormed().replaceAll('\0', '\uFFFD');
}

const lineOf = ({ file, line, message }: Finding): string =>
  storable(file === undefined ? message : `${file}:${line}: ${message}`);

class CappedList {
  private readonly kept: Finding[] = [];
  private readonly seen = new Set<string>();

  constructor(
    private readonly severity: Finding['severity'],
    private readonly max: number,
  ) {}

  add(place: Place | undefined, message: string): void {
    const where = place && { file: storable(place.file), line: place.line };
    const finding = { severity: this.severity, ...where, message: storable(message) };
    const text = lineOf(finding);
    // One property may be read for many queues, as a template is.
    if (!this.seen.has(text) && this.seen.add(text).size <= this.max) this.kept.push(finding);
  }

  all(): Finding[] {
    const more = this.seen.size - this.max;
    return more > 0 ? [...this.kept, { severity: this.severity, message: `… and ${more} more.` }] : this.kept;
  }
}

/** Collects what is wrong or doubtful, so that one attempt shows all of it. */
export class Findings {
  private readonly problemList = new CappedList('error', maxProblems);
  private readonly warningList = new CappedList('warning', maxWarnings);

  problem(place: Place | undefined, message: string): void {
    this.problemList.add(place, message);
  }

  warn(place: Place | undefined, message: string): void {
    this.warningList.add(place, message);
  }

  /** Gives the warnings, or refuses if there was any problem. */
  conclude(): string[] {
    const problems = this.problemList.all().map(lineOf);
    if (problems.length > 0) throw new Refusal('invalid', problems.join('\n'), undefined, this.list());
    return this.warningList.all().map(lineOf);
  }

  /** Problems first, and as many as a reply can hold beside their text. */
  list(): Finding[] {
    return fitting([...this.problemList.all(), ...this.warningList.all()], limits.pageBytes / 8);
  }
}
