import type { XmlElement } from '@rgrove/parse-xml';
import { quote } from '#contracts/wire';
import type { Place } from '../source';
import type { Findings } from '../validate/findings';
import { type XmlFile, childrenOf, isNamed, isXInclude } from './parse-xml';
import type { Property } from './properties';

/** Hadoop takes a property's parts as elements or as attributes. */
function partOf(property: XmlElement, name: string): string | undefined {
  return childrenOf(property).findLast((child) => isNamed(child, name))?.text ?? property.attributes[name];
}

function holdsProperty(element: XmlElement): boolean {
  return childrenOf(element).some((child) => isNamed(child, 'property') || holdsProperty(child));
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
      const finalText = partOf(element, 'final') ?? '';
      const final = finalText === 'true';
      if (!final && finalText.trim().toLowerCase() === 'true')
        findings.warn(place, `${name} is not final, as in Hadoop; write exactly <final>true</final>.`);
      if (name) yield { name, value: partOf(element, 'value') ?? '', final, place };
      else findings.warn(place, 'a property without a <name> has no effect.');
    } else if (isXInclude(element, 'include')) {
      findings.warn(
        place,
        'a service follows no include; use "allot config apply", or send the included file too.',
      );
    } else if (holdsProperty(element)) {
      // Hadoop takes a property wherever it stands.
      yield* propertiesIn(element, placeAt, findings);
    } else {
      findings.warn(place, `the element ${quote(element.name)} has no effect; only <property> is read.`);
    }
  }
}

/** The properties of a Hadoop `<configuration>` file, in the order written. */
export function readProperties({ root, placeAt }: XmlFile, findings: Findings): Property[] {
  if (isNamed(root, 'configuration')) return [...propertiesIn(root, placeAt, findings)];
  findings.problem(
    placeAt(root.start),
    `the root element is ${quote(root.name)}; a Hadoop file holds its properties in <configuration>, or FairScheduler's queues in <allocations>.`,
  );
  return [];
}
