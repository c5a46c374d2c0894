const { availableParallelism } = require('node:os');

module.exports = {
  testEnvironment: 'node',
  roots: ['libs', 'services', 'test', 'bench'],
  testMatch: ['**/*.test.ts'],
  // Many tests wait for servers, so one worker for each core but one would leave a small machine idle.
  maxWorkers: Math.max(3, availableParallelism() - 1),
  testTimeout: 300_000 * Math.max(1, Number(process.env.PROPERTY_TIMES ?? 1)),
  globalSetup: './test/support/global-setup.ts',
  globalTeardown: './test/support/global-teardown.ts',
  moduleNameMapper: {
    '^#(.*)$': '<rootDir>/libs/$1',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  // That package is ES modules only, which Node can `require` and Jest cannot.
  transformIgnorePatterns: ['/node_modules/(?!@exodus/bytes/)'],
  transform: {
    '\\.ts$|/@exodus/bytes/.*\\.js$': [
      './test/support/transformer.js',
      {
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
};
