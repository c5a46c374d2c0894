import { LineCounter } from 'yaml';
import type { ConfigurationFile } from '#contracts';

export interface Place {
  file: string;
  line: number;
}

/**
 * An XML instruction that says where the text behind it was written, as `#line` does in C. The command line
 * sets these when it joins files. The name is only ever shown, never opened.
 */
export function originMark({ file, line }: Place): string {
  return `<?allot-origin ${line} ${Buffer.from(file).toString('base64url')}?>`;
}

const originMarks = /<\?allot-origin (\d{1,9}) ([\w-]{1,1200})\?>/g;

/** A path is cut at its start, so that a long one cannot crowd out the message behind it. */
function shortened(name: string): string {
  return name.length > 200 ? `…${name.slice(-200)}` : name;
}

/** One file's text, with one kind of line end, and the way from an offset in it to a line. */
export class Source {
  readonly text: string;
  /** The places that offsets stand for, in rising order. */
  private readonly origins: (Place & { offset: number })[];
  private readonly lines = new LineCounter();

  constructor(file: ConfigurationFile) {
    this.text = file.text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
    this.lines.addNewLine(0);
    for (const { index } of this.text.matchAll(/\n/g)) this.lines.addNewLine(index + 1);
    this.origins = [{ offset: 0, file: shortened(file.name), line: 1 }];
    for (const { index, 1: line, 2: name } of this.text.matchAll(originMarks)) {
      const origin = shortened(Buffer.from(name!, 'base64url').toString());
      this.origins.push({ offset: index, file: origin, line: Number(line) });
    }
  }

  placeAt(offset: number): Place {
    let [low, high] = [0, this.origins.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.origins[middle]!.offset <= offset) low = middle;
      else high = middle - 1;
    }
    const origin = this.origins[low]!;
    const linesOn = this.lines.linePos(offset).line - this.lines.linePos(origin.offset).line;
    return { file: origin.file, line: origin.line + linesOn };
  }
}
