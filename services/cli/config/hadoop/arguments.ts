import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { hadoopFileNames } from '#config/yarn/file-order';
import { Refusal } from '#contracts/wire';
import { expectedMessage } from '../../terminal/failures';
import { statOf } from './paths';

export const fairFileName = 'fair-scheduler.xml';

/** What else lies in Hadoop's folder. Some of it holds passwords, so it is not even opened. */
const unrelated =
  /^((hdfs|hdfs-rbf|mapred|httpfs|kms|hive|hbase|tez)-site|ssl-(client|server)|kms-acls|hadoop-policy|mapred-queues|(node|dynamic)-resources)\.xml$|\.(sh|cmd|properties|template|example|xsl|jks|jceks|keytab)$|^(workers|slaves|container-executor\.cfg)$/;

export interface Arguments {
  /** Files that are to be read whatever they are called. */
  named: string[];
  /** The files of Hadoop's folder, which are read only if Hadoop would read them. */
  offered: string[];
  /** Whether the offered files were listed on the command line, as a shell does for `conf/*`. */
  isListed: boolean;
}

function isStandard(path: string): boolean {
  return [...hadoopFileNames, fairFileName].includes(basename(path));
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !name.startsWith('.'))
      .sort()
      .map((name) => join(folder, name));
  } catch (error) {
    throw new Refusal('invalid', `Cannot read ${folder}: ${expectedMessage(error)}`);
  }
}

/** Those of the names that `conf/*` or `conf/*.xml` gave. Two files alone are taken as chosen by hand. */
function globbed(names: string[]): string[] {
  const site = names.find((name) => basename(name) === 'yarn-site.xml');
  if (!site) return [];
  const beside = names.filter((name) => resolve(dirname(name)) === resolve(dirname(site)));
  if (beside.length < 3) return [];
  const given = new Set(beside.map((name) => resolve(name)));
  const entries = entriesOf(dirname(site));
  const missing = entries.filter((entry) => !given.has(resolve(entry)));
  const isXmlName = (name: string): boolean => name.endsWith('.xml');
  if (missing.some(isXmlName)) return [];
  // A YAML file among nothing but XML files is Allot's own. Among scripts, it is some other program's.
  const isEverything = missing.length === 0 && entries.some((entry) => !/\.(xml|ya?ml|json)$/.test(entry));
  return isEverything ? beside : beside.filter(isXmlName);
}

export function sortArguments(names: string[]): Arguments {
  const listed = globbed(names);
  const rest = names.filter((name) => !listed.includes(name));
  const [folder, second] = rest.filter((name) => statOf(name)?.isDirectory());
  if (folder !== undefined && (second !== undefined || listed.length > 0)) {
    const other = second ?? dirname(listed[0]!);
    throw new Refusal('invalid', `${folder} and ${other} are two folders; name one, as Hadoop reads one.`);
  }
  const entries = folder === undefined ? listed : entriesOf(folder);
  if (folder !== undefined && !entries.some(isStandard)) {
    throw new Refusal(
      'invalid',
      `${folder} is a folder without yarn-site.xml or a scheduler's file; name Hadoop's configuration folder, such as /etc/hadoop/conf, or the files themselves.`,
    );
  }
  const files = rest.filter((name) => name !== folder);
  const hasHadoop = [...entries, ...files].some(isStandard);
  const strays = files.filter((name) => hasHadoop && unrelated.test(basename(name)));
  return {
    named: files.filter((name) => !strays.includes(name)),
    offered: [...entries, ...strays],
    isListed: folder === undefined && listed.length > 0,
  };
}

/** Whether Hadoop's name for it leaves open that it holds queues. */
export function mayHoldQueues(path: string): boolean {
  return path.endsWith('.xml') && !unrelated.test(basename(path));
}
