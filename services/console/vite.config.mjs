import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  // Relative addresses let a proxy serve the console under any path.
  base: './',
  logLevel: 'warn',
  resolve: {
    conditions: ['source', ...defaultClientConditions],
    alias: { 'csv-stringify/sync': 'csv-stringify/browser/esm/sync' },
  },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    license: { fileName: 'licenses.md' },
    reportCompressedSize: false,
    // Libraries say "use client" for the sake of server rendering, and there is none here.
    rolldownOptions: {
      onLog: (level, log, show) => log.code === 'MODULE_LEVEL_DIRECTIVE' || show(level, log),
    },
  },
});
