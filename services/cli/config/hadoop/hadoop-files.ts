import { basename, dirname } from 'node:path';
import { Findings } from '#config/validate/findings';
import { fairPrefix } from '#config/yarn/fair/section';
import { capacityFileName, hadoopFileNames, inHadoopOrder } from '#config/yarn/file-order';
import { type XmlFile, isNamed } from '#config/yarn/parse-xml';
import { Properties, type Property, capacityPrefix } from '#config/yarn/properties';
import { type Scheduler, namedScheduler } from '#config/yarn/read-hadoop';
import { readProperties } from '#config/yarn/read-properties';
import type { ConfigurationFile } from '#contracts';
import { limits } from '#contracts/wire';
import { readTextFile } from '../files';
import { type Arguments, fairFileName, mayHoldQueues } from './arguments';
import type { AdminEnvironment } from './environment';
import { type FileReader, refuseAt } from './file-reader';
import { identityOf, locate, statOf } from './paths';
import { readReferred, referenceIn, rulesIn } from './referred-files';

const allocationFileName = `${fairPrefix}allocation.file`;
const rulesName = `${capacityPrefix}mapping-rule-json`;
const rulesFileName = `${rulesName}-file`;
const queuesName = `${capacityPrefix}root.queues`;

export interface JoinedFile {
  name: string;
  xml: XmlFile;
}

export interface PropertyFile extends JoinedFile {
  properties: Property[];
}

/** Chooses and reads the files that the ResourceManager would: the site's, and then its scheduler's. */
export class HadoopFiles {
  propertyFiles: PropertyFile[] = [];
  allocationFiles: JoinedFile[] = [];

  constructor(
    private readonly given: Arguments,
    private readonly reader: FileReader,
    private readonly environment: AdminEnvironment,
  ) {}

  /** `named` are the XML files among the named ones. Each replaces the folder's file of its name. */
  read(named: ConfigurationFile[]): void {
    const isQueueFile = ({ name }: ConfigurationFile): boolean =>
      [capacityFileName, fairFileName].includes(basename(name));
    const sites = hadoopFileNames.filter((name) => name !== capacityFileName);
    this.add([
      ...sites.flatMap((name) => this.readOffered(name)),
      ...named.filter((file) => !isQueueFile(file)),
    ]);
    const queueFiles = (name: string): ConfigurationFile[] =>
      named.filter((file) => basename(file.name) === name);
    const [capacity, fair] = [queueFiles(capacityFileName), queueFiles(fairFileName)];
    const hasCapacity = capacity.length > 0 || this.offered(capacityFileName) !== undefined;
    const hasFair = fair.length > 0 || this.allocationFiles.length > 0;
    const scheduler = namedScheduler(this.merged()) ?? this.impliedScheduler(hasCapacity, hasFair);
    // A named file of another scheduler is passed over only for one of the right scheduler. Otherwise it is
    // kept, and the translation refuses it: the admin meant those queues, and would get none.
    if (scheduler === 'FairScheduler') {
      this.add(fair);
      if (this.allocationFiles.length === 0) this.readAllocationFile();
      if (this.allocationFiles.length === 0) {
        this.warnOfMissing(fairFileName);
        return this.add(capacity);
      }
      this.dropProperties((name) => name === allocationFileName || name.startsWith(capacityPrefix));
    } else if (scheduler === 'FifoScheduler') {
      this.add([...capacity, ...fair]);
    } else {
      this.add([...this.readOffered(capacityFileName), ...capacity]);
      if (!this.merged().has(queuesName)) this.add(this.readListed(queuesName));
      if (scheduler && this.merged().has(queuesName)) this.allocationFiles = [];
      else this.add(fair);
      this.readMappingRules();
      if (!this.merged().has(queuesName)) this.warnOfMissing(capacityFileName);
    }
  }

  merged(findings = new Findings()): Properties {
    const merged = new Properties(findings, this.environment.use);
    for (const file of inHadoopOrder(this.propertyFiles))
      for (const each of file.properties) merged.add(each);
    return merged;
  }

  /** Without a class, Hadoop runs CapacityScheduler. Undefined where the named files leave it open. */
  private impliedScheduler(hasCapacity: boolean, hasFair: boolean): Scheduler | undefined {
    const hasSite = this.propertyFiles.some(({ name }) => basename(name) === 'yarn-site.xml');
    if (this.merged().has(queuesName) || this.given.named.some((name) => basename(name) === capacityFileName))
      return hasFair && !hasSite ? undefined : 'CapacityScheduler';
    return hasFair || (!hasCapacity && this.offered(fairFileName)) ? 'FairScheduler' : 'CapacityScheduler';
  }

  private warnOfMissing(name: string): void {
    if (this.given.offered.length > 0)
      this.reader.findings.warn(undefined, `Hadoop's files declare no queues; is ${name} missing?`);
  }

  private offered(name: string): string | undefined {
    if (this.given.named.some((path) => basename(path) === name)) return undefined;
    return this.given.offered.find((path) => basename(path) === name);
  }

  private readOffered(name: string): ConfigurationFile[] {
    const path = this.offered(name);
    return path === undefined ? [] : [this.reader.readFound(path)];
  }

  /** Where the scheduler's file is missing, the listed file that has this text stands in, if only one has. */
  private readListed(text: string): ConfigurationFile[] {
    const paths = (this.given.isListed ? this.given.offered : []).filter(
      (path) =>
        mayHoldQueues(path) &&
        !hadoopFileNames.includes(basename(path)) &&
        !this.reader.included.has(identityOf(path)) &&
        statOf(path)?.isFile() &&
        readTextFile(path, limits.configurationBytes).text.includes(text),
    );
    return paths.length === 1 ? [this.reader.readFound(paths[0]!)] : [];
  }

  private add(files: ConfigurationFile[]): void {
    for (const { name, xml } of files.map((file) => ({ name: file.name, xml: this.reader.join(file) }))) {
      if (xml && isNamed(xml.root, 'allocations')) this.allocationFiles.push({ name, xml });
      else if (xml) this.propertyFiles.push({ name, xml, properties: [] });
    }
    // A file that is both named and included counts once, at its include.
    const stands = ({ name }: JoinedFile): boolean =>
      hadoopFileNames.includes(basename(name)) || !this.reader.included.has(identityOf(name));
    this.allocationFiles = this.allocationFiles.filter(stands);
    this.propertyFiles = this.propertyFiles.filter(stands);
    for (const file of this.propertyFiles.filter(({ properties }) => properties.length === 0))
      file.properties = readProperties(file.xml, this.reader.findings);
    // What to read next depends on these files, so it is not guessed while one of them is broken.
    this.reader.findings.conclude();
  }

  private dropProperties(isDropped: (name: string) => boolean): void {
    for (const file of this.propertyFiles)
      file.properties = file.properties.filter(({ name }) => !isDropped(name));
  }

  private ownerOf(property: Property): PropertyFile {
    return this.propertyFiles.find(({ properties }) => properties.includes(property))!;
  }

  private readReferred(property: Property): ConfigurationFile | string {
    const reference = referenceIn(property, this.merged(), this.environment);
    return readReferred(property, reference, dirname(this.ownerOf(property).name), this.reader);
  }

  private readAllocationFile(): void {
    const property = this.merged().written(allocationFileName);
    if (!property) {
      const folders = this.propertyFiles.map(({ name }) => dirname(name));
      const path =
        this.offered(fairFileName) ?? folders.map((each) => locate(fairFileName, each)).find(Boolean);
      return this.add(path ? [this.reader.readFound(path)] : this.readListed('<allocations'));
    }
    const file = this.readReferred(property);
    this.add(typeof file === 'string' ? this.readListed('<allocations') : [file]);
    const [allocations] = this.allocationFiles;
    if (allocations && typeof file === 'string')
      this.reader.findings.warn(property.place, `${file}; ${allocations.name} is read in its place.`);
    if (allocations) return;
    const cause = typeof file === 'string' ? file : `${file.name} has no <allocations>`;
    refuseAt(
      property.place,
      `${cause}; copy the allocation file from the cluster, and name it as a further argument.`,
    );
  }

  /** The rules of `mapping-rule-json-file` become the value of `mapping-rule-json`, which wins if it is set. */
  private readMappingRules(): void {
    const merged = this.merged();
    const property = merged.written(rulesFileName);
    const isJson = merged.trimmed(`${capacityPrefix}mapping-rule-format`)?.value.toLowerCase() === 'json';
    if (!property || !isJson || merged.has(rulesName)) return;
    const file = this.readReferred(property);
    if (typeof file === 'string')
      refuseAt(property.place, `${file}; save the rules beside this file, and write that name here.`);
    const rules = { name: rulesName, final: false, ...rulesIn(file, this.reader.findings) };
    const owner = this.ownerOf(property);
    this.dropProperties((name) => name === rulesFileName || name === rulesName);
    owner.properties.push(rules);
  }
}
