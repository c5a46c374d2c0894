import { resolve } from 'node:path';
import type { Command } from 'commander';
import { pino } from 'pino';
import { connectionFile, requireNatsUrl } from '#client/home/connection';
import { homeFolder } from '#client/home/folder';
import { loginFile } from '#client/home/login';
import { stopSignal } from '#os/signals';
import { secretFilesOf } from '#runtime/nats/url';
import { requireHidden } from '../../agent/launch/accounts';
import { runAgent } from '../../agent/run-agent';
import { type AgentFlags, type Settings, readSettings } from '../../agent/settings';
import { expectedMessage } from '../terminal/failures';

export async function serveAgent(flags: AgentFlags, command: Command): Promise<void> {
  let settings: Settings;
  try {
    settings = readSettings(flags);
  } catch (error) {
    command.error(`error: ${expectedMessage(error)}`);
  }
  const natsUrl = requireNatsUrl();
  settings.secretFiles = [
    connectionFile(homeFolder()),
    loginFile(),
    ...secretFilesOf(natsUrl).map((file) => resolve(file)),
  ];
  requireHidden(settings.accounts, settings.secretFiles);
  await runAgent(natsUrl, settings, pino({ name: 'agent' }), stopSignal());
}
