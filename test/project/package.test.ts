import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

// `npm run check:package` installs the package and uses it. This only reads what would go into it.
const root = join(__dirname, '../..');
const read = (file: string) => readFileSync(join(root, file), 'utf8');
const manifest = JSON.parse(read('package.json'));

let files: string[];
beforeAll(() => {
  const listing = execFileSync('npm', ['pack', '--dry-run', '--ignore-scripts', '--json'], { cwd: root });
  files = JSON.parse(listing.toString())[0].files.map(({ path }: any) => path);
});

test('it has the command, the client with its types, the console and the schemas', () => {
  const { bin, main, types } = manifest;
  const wanted = [bin.allot, main, types, 'dist/console/index.html', 'schema/asyncapi.json', 'LICENSE'];
  wanted.push('schema/openapi.json');
  wanted.push(...Object.values<string>(manifest.exports['./nest']).map((file) => posix.normalize(file)));
  wanted.push('systemd/allot.service', 'systemd/allot-agent.service', 'systemd/subgroup.conf');
  expect(wanted.filter((file) => !files.includes(file))).toEqual([]);
});

test('it has the examples that its docs link', () => {
  const linked = files
    .filter((file) => /^docs\/.*\.md$/.test(file))
    .flatMap((file) =>
      [...read(file).matchAll(/\]\((?:\.\.\/)+(examples\/[^)#]+)/g)].map(([, path]) => path!),
    );
  expect(linked).toContain('examples/lab.yaml');
  expect(linked.filter((path) => !files.some((file) => `${file}/`.startsWith(`${path}/`)))).toEqual([]);
});

test('it has no tests, benchmarks or simulator', () => {
  const unwanted = /\.test\.|\/test-|\/plain-|(^|\/)(test|bench|simulator)\/|\.tsbuildinfo$/;
  expect(files.filter((file) => unwanted.test(file))).toEqual([]);
});

test('what its code and its types import is in it, or is a dependency', () => {
  const isThere = (file: string, name: string) => {
    if (name.startsWith('#'))
      return ['.js', '/index.js'].some((end) => files.includes(`dist/libs/${name.slice(1)}${end}`));
    if (!name.startsWith('.')) return /^(@[^/]+\/)?[^/]+/.exec(name)![0] in manifest.dependencies;
    const path = posix.join(file, '..', name);
    return [path, `${path}.js`, `${path}/index.js`].some((one) => files.includes(one));
  };
  // A user's compiler reads only the types that the client leads to, and those are all in the libraries.
  const imports = files
    .filter((file) => /^dist\/(?!console\/).*\.js$|^dist\/libs\/(client|contracts)\/.*\.d\.ts$/.test(file))
    .flatMap((file) =>
      [
        ...read(file).matchAll(/(?:\b(?:require|import)\(|^(?:import|export) .* from )["']([^"']+)["']/gm),
      ].map(([, name]) => [file, name!] as const),
    );
  expect(imports).toContainEqual([manifest.types, '#contracts']);
  expect(imports.filter(([file, name]) => !name.startsWith('node:') && !isThere(file, name))).toEqual([]);
});

test("the Nest module's code and types import no Nest, since the user's copy may be another", () => {
  const own = files.filter((file) => file.startsWith('dist/libs/client/'));
  expect(own).toContain('dist/libs/client/nest/transport.d.ts');
  expect(own.filter((file) => /["']@nestjs\//.test(read(file)))).toEqual([]);
});
