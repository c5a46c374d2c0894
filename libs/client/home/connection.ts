import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '#contracts/wire';
import { homeFolder } from './folder';
import { loginFile, readLogin } from './login';

export interface Connection {
  natsUrl: string;
  databaseUrl: string;
  /** The gateway's. */
  httpUrl?: string;
  /** The admin's. */
  token?: string;
}

const shortestToken = 32;
export const defaultHttpPort = 17_480;

export function connectionFile(home: string = homeFolder()): string {
  return join(home, 'connection.json');
}

/** An empty variable counts as unset. One from a file with CRLF, sourced by a shell, ends in a carriage return. */
function fromEnvironment(variable: string): string | undefined {
  return process.env[variable]?.trim() || undefined;
}

/** The servers that the environment names. */
export function connectionFromEnvironment(): Partial<Connection> {
  return {
    natsUrl: fromEnvironment('ALLOT_NATS_URL'),
    databaseUrl: fromEnvironment('ALLOT_DATABASE_URL'),
  };
}

export interface FoundUrl {
  url: string;
  /** Absent if the URL is that of `ALLOT_NATS_URL`. */
  file?: string;
}

/** The variable comes first, then the cluster that runs in the home, then the saved login. */
export function findNatsUrl(): FoundUrl {
  const named = fromEnvironment('ALLOT_NATS_URL');
  if (named) return { url: named };
  const local = readSaved().natsUrl;
  if (local) return { url: local, file: connectionFile() };
  const login = readLogin();
  if (login) return { url: login, file: loginFile() };
  throw noCluster('use "allot login", or set ALLOT_HOME or ALLOT_NATS_URL');
}

export function requireNatsUrl(): string {
  return findNatsUrl().url;
}

export function requireDatabaseUrl(): string {
  const url = fromEnvironment('ALLOT_DATABASE_URL') ?? readSaved().databaseUrl;
  if (url) return url;
  const remote = fromEnvironment('ALLOT_NATS_URL') ? 'ALLOT_NATS_URL' : readLogin() && 'a login';
  if (!remote) throw noCluster('set ALLOT_HOME or ALLOT_DATABASE_URL');
  throw new Refusal(
    'unavailable',
    `This needs the database, which ${remote} does not reach. Set ALLOT_DATABASE_URL.`,
  );
}

export function tokenFromEnvironment(): string | undefined {
  const token = fromEnvironment('ALLOT_TOKEN');
  if (token === undefined || token.length >= shortestToken) return token;
  throw new Refusal(
    'unavailable',
    `ALLOT_TOKEN must have at least ${shortestToken} characters; "openssl rand -hex 24" makes a good one.`,
  );
}

/** `ALLOT_TOKEN`, or that of the home's cluster if this is the one in use. */
export function findAdminToken(): string | undefined {
  return tokenFromEnvironment() ?? (fromEnvironment('ALLOT_NATS_URL') ? undefined : readSaved().token);
}

export function httpUrlFromEnvironment(): URL | undefined {
  const text = fromEnvironment('ALLOT_HTTP_URL');
  const url = text === undefined ? undefined : URL.parse(text);
  if (url === undefined || url?.protocol === 'http:') return url;
  throw new Refusal(
    'unavailable',
    `ALLOT_HTTP_URL must look like http://127.0.0.1:${defaultHttpPort}; TLS is left to a proxy.`,
  );
}

/** Where a gateway listens: `ALLOT_HTTP_URL`, or the address of the home's cluster if this is the one in use. */
export function findHttpUrl(): URL {
  const saved = (): string | undefined =>
    fromEnvironment('ALLOT_NATS_URL') ? undefined : readSaved().httpUrl;
  return httpUrlFromEnvironment() ?? new URL(saved() ?? `http://127.0.0.1:${defaultHttpPort}`);
}

function noCluster(ways: string): Refusal {
  return new Refusal(
    'unavailable',
    `No cluster is running in ${homeFolder()}. Start one with "allot up", or ${ways} to reach another.`,
  );
}

function readSaved(): Partial<Connection> {
  const file = connectionFile();
  try {
    const text = new TextDecoder().decode(readFileSync(file));
    const { natsUrl, databaseUrl, httpUrl, token } = JSON.parse(text) as Record<string, unknown>;
    return {
      natsUrl: typeof natsUrl === 'string' ? natsUrl : undefined,
      databaseUrl: typeof databaseUrl === 'string' ? databaseUrl : undefined,
      httpUrl: typeof httpUrl === 'string' ? httpUrl : undefined,
      token: typeof token === 'string' ? token : undefined,
    };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return {};
    // The error is left out, since JSON.parse quotes its input, which holds passwords.
    throw new Refusal(
      'unavailable',
      code
        ? `Cannot read ${file} (${code}). Run as its owner, or set ALLOT_NATS_URL and ALLOT_DATABASE_URL.`
        : `${file} is damaged. Restart "allot up", which writes it anew.`,
    );
  }
}

/** Both addresses, which every service needs. */
export function requireServers(): { natsUrl: string; databaseUrl: string } {
  return { natsUrl: requireNatsUrl(), databaseUrl: requireDatabaseUrl() };
}
