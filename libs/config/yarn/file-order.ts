import { win32 } from 'node:path';

export const capacityFileName = 'capacity-scheduler.xml';

/** The property files that the ResourceManager loads. A later one overrides an earlier one. */
export const hadoopFileNames = [
  'hadoop-site.xml',
  'core-site.xml',
  'yarn-site.xml',
  'resource-types.xml',
  capacityFileName,
];

function rankOf(name: string): number {
  // A request may come from any system, and this splits at both kinds of slash.
  const rank = hadoopFileNames.indexOf(win32.basename(name));
  return rank < 0 ? hadoopFileNames.length : rank;
}

/** Hadoop's own files in Hadoop's order, and then the others as they were given. */
export function inHadoopOrder<File extends { name: string }>(files: File[]): File[] {
  return files.toSorted((one, other) => rankOf(one.name) - rankOf(other.name));
}
