import { XmlElement, XmlError, parseXml } from '@rgrove/parse-xml';
import { limits, quote } from '#lib/wire';
import type { Findings } from '../findings';
import type { Place, Source } from '../source';
import type { Property } from './properties';

const tooDeep = `is nested over ${limits.nesting} levels deep, which no Hadoop file is; check that it is the right file.`;

function childrenOf(element: XmlElement): XmlElement[] {
  return element.children.filter((child) => child instanceof XmlElement);
}

function isDeeperThan(element: XmlElement, levels: number): boolean {
  return levels === 0 || childrenOf(element).some((child) => isDeeperThan(child, levels - 1));
}

function isNamed(element: XmlElement, name: string): boolean {
  return element.name.toLowerCase() === name;
}

/** Hadoop takes a property's parts as elements or as attributes. */
function partOf(property: XmlElement, name: string): string | undefined {
  return childrenOf(property).findLast((child) => isNamed(child, name))?.text ?? property.attributes[name];
}

function* propertiesIn(
  parent: XmlElement,
  placeAt: (offset: number) => Place,
  findings: Findings,
): Generator<Property> {
  for (const element of childrenOf(parent)) {
    const place = placeAt(element.start);
    if (isNamed(element, 'configuration')) {
      yield* propertiesIn(element, placeAt, findings);
    } else if (isNamed(element, 'property')) {
      // Editors wrap long names.
      const name = (partOf(element, 'name') ?? '')
        .split('\n')
        .map((line) => line.trim())
        .join('');
      const final = partOf(element, 'final')?.trim().toLowerCase() === 'true';
      if (name) yield { name, value: partOf(element, 'value') ?? '', final, place };
      else findings.warn(place, 'a property without a <name> has no effect.');
    } else if (/(^|:)include$/i.test(element.name)) {
      findings.warn(place, 'an include is not followed; pass the included file along with this one.');
    } else {
      findings.warn(place, `the element ${quote(element.name)} has no effect; only <property> is read.`);
    }
  }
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

/** The properties of a Hadoop `<configuration>` file, in the order written. */
export function readProperties(source: Source, findings: Findings): Property[] {
  // XML allows nothing before its declaration, but pasted files often start with a blank line.
  const text = source.text.trimStart();
  const placeAt = (offset: number): Place => source.placeAt(source.text.length - text.length + offset);
  const root = parseRoot(text, placeAt, findings);
  if (!root) return [];
  if (isNamed(root, 'configuration')) return [...propertiesIn(root, placeAt, findings)];
  findings.problem(
    placeAt(root.start),
    isNamed(root, 'allocations')
      ? "FairScheduler's allocation files are not supported in this version; write the queues as native YAML, with weights."
      : `the root element is ${quote(root.name)}; a Hadoop file holds its properties in <configuration>.`,
  );
  return [];
}
