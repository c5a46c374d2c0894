import { XmlElement, XmlError, parseXml } from '@rgrove/parse-xml';
import { limits } from '#contracts/wire';
import type { Place, Source } from '../source';
import type { Findings } from '../validate/findings';

export interface XmlFile {
  root: XmlElement;
  placeAt: (offset: number) => Place;
}

const tooDeep = `is nested over ${limits.nesting} levels deep, which no Hadoop file is; check that it is the right file.`;

export function childrenOf(element: XmlElement): XmlElement[] {
  return element.children.filter((child) => child instanceof XmlElement);
}

function isDeeperThan(element: XmlElement, levels: number): boolean {
  return levels === 0 || childrenOf(element).some((child) => isDeeperThan(child, levels - 1));
}

export function isNamed(element: XmlElement, name: string): boolean {
  return element.name.toLowerCase() === name;
}

/** Whether it is XInclude's element of that name, under any prefix. */
export function isXInclude(element: XmlElement, name: 'include' | 'fallback'): boolean {
  return element.name === name || element.name.endsWith(`:${name}`);
}

/** No YAML configuration starts with `<`, save for the merge key `<<`. */
export function isXml(text: string): boolean {
  return /^\s*<(?!<)/.test(text);
}

function parseRoot(
  text: string,
  placeAt: (offset: number) => Place,
  findings: Findings,
): XmlElement | undefined {
  try {
    const { root } = parseXml(text, { includeOffsets: true });
    if (root && !isDeeperThan(root, limits.nesting)) return root;
    findings.problem(placeAt(0), tooDeep);
  } catch (error) {
    if (error instanceof XmlError) {
      const cause = error.message.replace(/ \(line \d+, column \d+\)\n.*/s, '');
      // The error counts characters, and an offset counts UTF-16 units.
      const offset = [...text].slice(0, error.pos).join('').length;
      findings.problem(placeAt(offset), `is not well-formed XML: ${cause}.`);
    } else if ((error as Error).name === 'RangeError') {
      // The parser recurses, and has no limit of its own.
      findings.problem(placeAt(0), tooDeep);
    } else {
      throw error;
    }
  }
  return undefined;
}

/** Undefined if the file is not well-formed, which is reported. */
export function parseXmlFile(source: Source, findings: Findings): XmlFile | undefined {
  // XML allows nothing before its declaration, but pasted files often start with a blank line.
  const text = source.text.trimStart();
  const placeAt = (offset: number): Place => source.placeAt(source.text.length - text.length + offset);
  const root = parseRoot(text, placeAt, findings);
  return root && { root, placeAt };
}
