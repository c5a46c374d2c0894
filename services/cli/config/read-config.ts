import { dirname } from 'node:path';
import { Findings } from '#config/validate/findings';
import { isXml } from '#config/yarn/parse-xml';
import { readHadoop } from '#config/yarn/read-hadoop';
import { writeElements, writeProperties } from '#config/yarn/write-xml';
import type { ConfigurationFile } from '#contracts';
import { note } from '../terminal/output';
import { sortArguments } from './hadoop/arguments';
import { AdminEnvironment } from './hadoop/environment';
import { FileReader } from './hadoop/file-reader';
import { HadoopFiles } from './hadoop/hadoop-files';
import { identityOf } from './hadoop/paths';

const maxPathsNamed = 60;

function listing(title: string, paths: string[]): string[] {
  const more = paths.length > maxPathsNamed ? `, and ${paths.length - maxPathsNamed} more` : '';
  return paths.length > 0 ? [`${title}: ${paths.slice(0, maxPathsNamed).join(', ')}${more}`] : [];
}

/** A trial reading shows which values count. Only those are written out, with their variables replaced. */
function selfContained(
  hadoop: HadoopFiles,
  environment: AdminEnvironment,
  findings: Findings,
): ConfigurationFile[] {
  const { propertyFiles, allocationFiles } = hadoop;
  const trial = new Findings();
  const merged = hadoop.merged(trial);
  if (propertyFiles.length > 0) readHadoop(merged, allocationFiles[0]?.xml, trial);
  for (const folder of new Set(propertyFiles.map(({ name }) => dirname(name))))
    environment.checkScriptsIn(folder, findings);
  findings.conclude();
  // The translation finds every other problem again.
  if (!merged.isResolved()) trial.conclude();
  return [
    ...propertyFiles.map(({ name, xml, properties }) => {
      const needed = properties.flatMap((property) => merged.essenceOf(property) ?? []);
      return { name, text: writeProperties(xml.placeAt(xml.root.start), needed) };
    }),
    ...allocationFiles.map(({ name, xml }) => ({ name, text: writeElements(xml) })),
  ];
}

/**
 * Reads files, or Hadoop's folder, into files that need nothing else: includes, paths and variables are resolved
 * here, since no service does that. Unless just the named files were read, `tell` gets lines that say what was.
 */
export function readConfigFiles(
  names: string[],
  variables = process.env,
  tell: (line: string) => void = note,
): ConfigurationFile[] {
  const given = sortArguments(names);
  const reader = new FileReader();
  const environment = new AdminEnvironment(variables);
  const named = given.named.map((name) => reader.readText(name));
  const hadoop = new HadoopFiles(given, reader, environment);
  hadoop.read(named.filter(({ text }) => isXml(text)));
  const isReferredTo = (name: string): boolean => reader.referredTo.has(identityOf(name));
  const files = [
    ...selfContained(hadoop, environment, reader.findings),
    ...named.filter(({ name, text }) => !isXml(text) && !isReferredTo(name)),
  ];
  const read = new Map([...reader.referredTo, ...files.map(({ name }) => [identityOf(name), name] as const)]);
  const passedOver = [...given.named, ...given.offered].filter((name) => !read.has(identityOf(name)));
  const asNamed = new Set(names);
  const isAsNamed = passedOver.length === 0 && [...read.values()].every((name) => asNamed.has(name));
  const lines = [
    ...(isAsNamed
      ? []
      : [...listing('Read', [...read.values()].sort()), ...listing('Passed over', passedOver)]),
    ...environment.describe(),
    ...reader.findings.conclude().map((warning) => `warning: ${warning}`),
  ];
  for (const line of lines) tell(line);
  return files;
}
