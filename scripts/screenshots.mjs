// Writes a picture of each of the console's views into a folder.
import { resolve } from 'node:path';
import jest from 'jest';

const [folder, ...rest] = process.argv.slice(2);
if (!folder || rest.length > 0) {
  console.error('Name one folder for the pictures: npm run screenshots -- DIR');
  process.exit(2);
}
// npm runs its scripts in the package's folder, wherever it was called.
process.env.SCREENSHOTS = resolve(process.env.INIT_CWD ?? '.', folder);
await jest.run(['--runInBand', '--testMatch', '**/test/e2e/console/screenshots.ts']);
