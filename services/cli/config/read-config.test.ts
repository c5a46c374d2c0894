import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { translate } from '#config/translate';
import { capacityPrefix } from '#config/yarn/properties';
import { type Values, children, file, property } from '../../../test/support/hadoop-files';
import { readConfigFiles } from './read-config';

let top: string;
beforeEach(() => void (top = mkdtempSync(join(tmpdir(), 'allot-conf-'))));
afterEach(() => rmSync(top, { recursive: true }));

function write(files: Record<string, string>, folder = 'conf'): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(top, folder, name)), { recursive: true });
    writeFileSync(join(top, folder, name), text);
  }
}

function load(names = ['conf'], variables = {}) {
  const lines: string[] = [];
  const files = readConfigFiles(
    names.map((name) => join(top, name)),
    variables,
    (line) => lines.push(line),
  );
  const { config, warnings } = translate(files);
  const short = (texts: string[]) => texts.join('\n').replaceAll(`${top}/`, '');
  const { queues } = config.root;
  return {
    config,
    sent: JSON.stringify(files),
    told: short(lines),
    warnings: short(warnings),
    max: queues[0]?.max,
    queues: queues.map(({ name }) => name),
  };
}

const maxName = `${capacityPrefix}root.q0.maximum-capacity`;
const xml = (...lines: string[]) => ['<configuration>', ...lines, '</configuration>'].join('\n');
const site = (values: Values = {}) => file('', values).text;
const capacity = (...lines: string[]) =>
  xml(
    Object.entries(children(60, 40))
      .map(([key, value]) => property(capacityPrefix + key, value))
      .join(''),
    ...lines,
  );
const max = (value: string | number, extra = '') => property(maxName, value, extra);
const include = (href: string, fallback?: string) =>
  `<xi:include href="${href}">${fallback === undefined ? '' : `<xi:fallback>${fallback}</xi:fallback>`}</xi:include>`;
const allocations = (name: string) => `<allocations><queue name="${name}"/></allocations>`;
const fairSite = (path = '') =>
  site({
    'yarn.resourcemanager.scheduler.class': 'a.FairScheduler',
    'yarn.scheduler.fair.allocation.file': path,
  });

describe('a folder', () => {
  const folder = {
    'capacity-scheduler.xml': capacity(max(90)),
    'capacity-scheduler-old.xml': capacity(max(61)),
    'core-site.xml': site({ 'yarn.cluster.max-application-priority': 1 }),
    'fair-scheduler.xml': '<broken',
    'hadoop-env.sh': 'export A=1',
    'jmx.yaml': 'rules: []',
    'shellprofile.d/example.sh': '',
    'ssl-server.xml': '<broken',
    workers: 'n1',
    'yarn-site.xml': site({ [maxName]: 70, 'yarn.cluster.max-application-priority': 2 }),
  };

  it('gives what Hadoop reads, as a folder or a glob, in any order', () => {
    write(folder);
    const all = readdirSync(join(top, 'conf')).map((name) => `conf/${name}`);
    const chosen = ['capacity-scheduler', 'fair-scheduler', 'yarn-site', 'core-site'].map(
      (name) => `conf/${name}.xml`,
    );
    for (const names of [
      ['conf'],
      all,
      all.toReversed(),
      all.filter((name) => name.endsWith('.xml')),
      chosen,
    ]) {
      const { max, config, told } = load(names);
      expect([max, config.maxPriority]).toEqual([{ percent: 90 }, 2]);
      expect(told).toMatch(
        /^Read: conf.capacity-scheduler.xml, conf.core-site.xml, conf.yarn-site.xml\nPassed over: .*fair-scheduler/,
      );
    }
  });

  it.each([
    ['true', 65],
    ['TRUE', 90],
  ])('with <final>%s</final> in core-site.xml gives %d', (final, percent) => {
    write({ ...folder, 'core-site.xml': xml(max(65, `<final>${final}</final>`)) });
    expect(load().max).toEqual({ percent });
  });

  it('gives way to named files', () => {
    write(folder);
    write({ 'capacity-scheduler.xml': capacity(max(75)), 'a.yaml': 'maxPriority: 7' }, 'new');
    const read = load(['new/capacity-scheduler.xml', 'conf', 'new/a.yaml']);
    expect([read.max, read.config.maxPriority]).toEqual([{ percent: 75 }, 7]);
  });

  it('is not made of files that were chosen by hand', () => {
    write({ 'yarn-site.xml': site(), 'queues.xml': capacity(max(80)), 'a.yaml': 'maxPriority: 7' });
    expect(load(['conf/yarn-site.xml', 'conf/queues.xml', 'conf/a.yaml'])).toMatchObject({
      max: { percent: 80 },
      config: { maxPriority: 7 },
      told: '',
    });
  });

  it("is refused if it is not Hadoop's, or is one of two", () => {
    write(folder);
    expect(() => load(['.'])).toThrow('without yarn-site.xml');
    expect(() => load(['conf', '.'])).toThrow('two folders');
  });

  it('sends no value that is not read, and no comment', () => {
    write({
      'core-site.xml': xml(
        '<!-- SECRET -->',
        property('fs.s3a.secret.key', 'SECRET'),
        property('a', '${env.KEY}'),
      ),
      'yarn-site.xml': xml(
        property('yarn.scheduler.password', 'SECRET'),
        max('SECRET'),
        property('share', 70),
      ),
      'capacity-scheduler.xml': capacity(max('${share}', '<description>SECRET</description>')),
    });
    const { sent, told, warnings, max: read } = load(['conf'], { KEY: 'SECRET' });
    expect(read).toEqual({ percent: 70 });
    expect(sent + told + warnings).not.toMatch(/SECRET|KEY|share/);
    expect(warnings).toContain('conf/yarn-site.xml:2: yarn.scheduler.password has no effect');
  });
});

describe('includes', () => {
  // Hadoop 3.4.1 looks for a nested include in the configuration folder, not beside the including file.
  it.each<[string, string, Record<string, string>]>([
    [
      'nested',
      include('sub/a.xml'),
      { 'sub/a.xml': xml(include('b.xml')), 'b.xml': max(70), 'sub/b.xml': max(61) },
    ],
    [
      'beside their includer',
      include('sub/a.xml'),
      { 'sub/a.xml': xml(include('b.xml')), 'sub/b.xml': max(70) },
    ],
    ['in order', max(61) + include('a.xml') + max(70), { 'a.xml': xml(max(62)) }],
    ['without their fallback', include('a.xml', max(61)), { 'a.xml': xml(max(70)) }],
    ['to a fallback', include('no.xml', include('none.xml', max(70))), {}],
    ['to an empty fallback', max(70) + include('no.xml', ''), {}],
    ['by URL', include('file://TOP/conf/a%20b.xml'), { 'a b.xml': xml(max(70)) }],
    ['into a copy', include('TOP/gone/conf/sub/a.xml'), { 'sub/a.xml': xml(max(70)), 'a.xml': xml(max(61)) }],
  ])('are followed %s', (_how, body, others) => {
    write({ 'capacity-scheduler.xml': capacity(body.replace('TOP', top)), ...others });
    expect(load().max).toEqual({ percent: 70 });
  });

  it('count once if the file is named too', () => {
    write({ 'capacity-scheduler.xml': capacity(include('a.xml'), max(70)), 'a.xml': xml(max(61)) });
    expect(load(['conf/capacity-scheduler.xml', 'conf/a.xml']).max).toEqual({ percent: 70 });
  });

  const chain = (length: number, times: number) =>
    Object.fromEntries(
      Array.from({ length }, (_, index) => [
        `${index || 'a'}.xml`,
        xml(include(`${index + 1}.xml`, '').repeat(times)),
      ]),
    );

  it.each<[Record<string, string>, RegExp]>([
    [{}, /capacity-scheduler.xml:3: the included file "a.xml" is missing/],
    [{ 'a.xml': xml('', max('lots')) }, /conf.a.xml:3: .*"lots"/],
    [{ 'a.xml': xml('', '<property>') }, /conf.a.xml:4: is not well-formed/],
    [{ 'a.xml': xml(include('capacity-scheduler.xml')) }, /a.xml:2: the includes make a cycle/],
    [{ 'a.xml': xml(include('http://host.invalid/b.xml', '')) }, /a.xml:2: .*not fetched; save/],
    [{ 'a.xml/b.xml': '' }, /not a plain file/],
    [{ 'a.xml': xml(max(include('b.xml'))) }, /a.xml:2: an include inside a <property>/],
    [chain(20, 1), /nested over 16/],
    [chain(12, 2), /over 1000 includes/],
    [{ 'a.xml': xml(include('b.xml').repeat(5)), 'b.xml': xml(' '.repeat(2 ** 20)) }, /bytes in all/],
  ])('are refused with the place of the fault (%#)', (others, problem) => {
    write({ 'capacity-scheduler.xml': capacity(include('a.xml')), ...others });
    expect(() => load()).toThrow(problem);
  });

  it('leave the lines behind them as they are', () => {
    write({
      'capacity-scheduler.xml': capacity(include('a.xml'), max('&lt;lots')),
      'a.xml': xml('\n\n', property('a', 'b\nc')),
    });
    expect(() => load()).toThrow(/capacity-scheduler.xml:4: .*"<lots"/);
  });

  it('work in an allocation file', () => {
    const text = `<allocations><!-- SECRET -->${include('teams/a.xml')}</allocations>`;
    const inner = (weight: string) => `<queue name="b">\n<weight><![CDATA[${weight}]]></weight></queue>`;
    write({
      'fair-scheduler.xml': text,
      'teams/a.xml': `<allocations>${include('b.xml')}</allocations>`,
      'teams/b.xml': inner('2'),
    });
    expect(load().queues).toContain('b');
    expect(load().sent).not.toContain('SECRET');
    write({ 'teams/b.xml': inner('heavy') });
    expect(() => load()).toThrow(/teams.b.xml:2: .*"heavy"/);
  });
});

describe('the allocation file', () => {
  const folder = {
    'fair-scheduler.xml': allocations('standard'),
    'pools.xml': allocations('pools'),
    'capacity-scheduler.xml': '<broken',
  };

  it.each([
    ['', 'standard'],
    ['pools.xml', 'pools'],
    ['TOP/gone/pools.xml', 'pools'],
    ['${env.HADOOP_CONF_DIR}/pools.xml', 'pools'],
    ['TOP/original/pools.xml', 'pools'],
    ['file://TOP/data/pools.xml', 'data'],
  ])('at "%s" is the one with the queue %s', (path, queue) => {
    write({ ...folder, 'yarn-site.xml': fairSite(path.replace('TOP', top)) });
    write({ 'yarn-site.xml': site(), 'pools.xml': allocations('original') }, 'original');
    write({ 'pools.xml': allocations('data') }, 'data');
    expect(load().queues).toContain(queue);
  });

  it.each([
    ['hdfs://host.invalid/pools.xml', 'not fetched'],
    ['gone.xml', 'missing'],
  ])('at %s must be named', (path, cause) => {
    write({ ...folder, 'yarn-site.xml': fairSite(path) });
    expect(() => load()).toThrow(new RegExp(`yarn-site.xml:3: .*${cause}; copy`));
    expect(load(['conf', 'conf/pools.xml']).queues).toContain('pools');
  });
});

test('mapping rules are read from their file', () => {
  const format = property(`${capacityPrefix}mapping-rule-format`, 'json');
  const path = property(`${capacityPrefix}mapping-rule-json-file`, join(top, 'gone/rules.json'));
  const rules = (customPlacement: string) =>
    JSON.stringify({ rules: [{ type: 'application', matches: '${a}', policy: 'custom', customPlacement }] });
  write({ 'capacity-scheduler.xml': capacity(format, path), 'rules.json': rules('root.q1') });
  expect(load().config.mappings).toMatchObject([{ appName: '${a}', queue: 'root.q1' }]);
  write({ 'rules.json': rules('root.gone') });
  expect(() => load()).toThrow(/rules.json:1: .*root.gone/);
  write({ 'rules.json': '{\n"rules": []\n"more": 1}' });
  expect(() => load()).toThrow(/rules.json:3: it is not JSON/);
});

describe('the environment', () => {
  it.each([
    ['${env.MAX}', '80', 80],
    ['${env.MAX:-70}', '80', 80],
    ['${env.MAX:-70}', '', 70],
    ['${env.MAX-70}', undefined, 70],
    ['9${env.MAX-1}0', '', 90],
    ['${env.OTHER:-${env.MAX}}', '80', 80],
  ])('makes %s with MAX=%s into %d', (value, MAX, percent) => {
    write({ 'capacity-scheduler.xml': capacity(max(value)) });
    expect(load(['conf'], { MAX })).toMatchObject({
      max: { percent },
      told: expect.stringContaining('environment: MAX') as string,
    });
  });

  it('must have what has no default, and what the start scripts set', () => {
    write({ 'capacity-scheduler.xml': capacity(max('${env.MAX}')) });
    expect(() => load()).toThrow(/scheduler.xml:3: .*"MAX" is not set/);
    write({
      'capacity-scheduler.xml': capacity(max('${env.MAX:-70}')),
      'yarn-env.sh': '# MAX=1\nexport MAX=80',
    });
    expect(() => load()).toThrow(/yarn-env.sh:2: sets MAX/);
  });
});

describe('the translation that a service runs', () => {
  const sent = (...lines: string[]) =>
    translate([{ name: join(top, 'conf/capacity-scheduler.xml'), text: capacity(...lines) }]);

  it('opens no path', () => {
    write({ 'a.xml': xml(max(70)), 'rules.json': '{"rules": []}', 'pools.xml': allocations('pools') });
    const { config, warnings } = sent(include('a.xml'), include(join(top, 'conf/a.xml')));
    expect(config.root.queues[0]!.max).not.toEqual({ percent: 70 });
    expect(warnings.join()).toContain('a service follows no include');
    const rules = { 'mapping-rule-format': 'json', 'mapping-rule-json-file': join(top, 'conf/rules.json') };
    expect(() => translate([file('a.xml', rules, capacityPrefix)])).toThrow('not opened here');
    const fair = translate([{ name: 'yarn-site.xml', text: fairSite(join(top, 'conf/pools.xml')) }]);
    expect(fair.config.root.queues.map(({ name }) => name)).not.toContain('pools');
  });

  it('reads no environment', () => {
    jest.replaceProperty(process, 'env', { ...process.env, MAX: '80' });
    expect(() => sent(max('${env.MAX:-70}'))).toThrow('the environment is not read');
    jest.restoreAllMocks();
  });

  it("keeps Hadoop's order", () => {
    const files = [
      { name: 'capacity-scheduler.xml', text: capacity(max(90)) },
      file('yarn-site.xml', { [maxName]: 70 }),
    ];
    expect(translate(files).config.root.queues[0]!.max).toEqual({ percent: 90 });
  });
});
