import type { Findings } from '#config/validate/findings';
import { jsonMappingsOf } from '#config/yarn/capacity/json-mappings';
import type { Properties, Property } from '#config/yarn/properties';
import { Variables } from '#config/yarn/variables';
import type { ConfigurationFile } from '#contracts';
import { quote } from '#contracts/wire';
import type { AdminEnvironment } from './environment';
import { type FileReader, refuseAt } from './file-reader';
import { localPathOf, locate } from './paths';

/** The path or URL in a property. If it starts with a variable that only the cluster has, the rest of it. */
export function referenceIn(property: Property, merged: Properties, environment: AdminEnvironment): string {
  const { name, value, place } = property;
  const trial = new Variables((each) => merged.written(each)?.value, environment.peek).expand(value);
  if ('text' in trial) return merged.trimmed(name)?.value ?? '';
  const rest = /^\$\{[^}]+\}\/([^$]+)$/.exec(value.trim())?.[1];
  return rest ?? refuseAt(place, `${name} is ${quote(value)}; ${trial.problem}.`);
}

/** The file that a property of a file in `folder` names, or else why it cannot be had. */
export function readReferred(
  { name, place }: Property,
  reference: string,
  folder: string,
  reader: FileReader,
): ConfigurationFile | string {
  const path = localPathOf(reference);
  const subject = `${name} is ${quote(reference)}`;
  if (path === undefined) return `${subject}, a network address, which is not fetched`;
  const found = locate(path, folder);
  return found ? reader.readLocated(found, path, place) : `${subject}, which is missing`;
}

/** A file of mapping rules as a property's value. It is checked first, so that no other file's text is sent. */
export function rulesIn(
  { name, text }: ConfigurationFile,
  findings: Findings,
): Pick<Property, 'value' | 'place'> {
  const problems: string[] = [];
  jsonMappingsOf(text, problems);
  for (const problem of problems) {
    const position = Number(/^it is not JSON.* at position (\d+)/.exec(problem)?.[1] ?? 0);
    findings.problem({ file: name, line: text.slice(0, position).split('\n').length }, `${problem}.`);
  }
  findings.conclude();
  // Hadoop replaces no variables in this file.
  return { value: text.replaceAll('${', '\\u0024{'), place: { file: name, line: 1 } };
}
