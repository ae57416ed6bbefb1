// Real browsers and a static server, for the package's tests, the demo's and the benchmark.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

import { chromium } from 'playwright-core';
import sirv from 'sirv';

/** The headers that make a page cross-origin isolated, which shared memory needs. */
export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** The first of these programs that is on PATH. @param {string[]} names */
export function findProgram(names) {
  const directories = (process.env.PATH ?? '').split(delimiter);
  return names
    .flatMap((name) => directories.map((directory) => join(directory, name)))
    .find(existsSync);
}

const findChromium = () =>
  process.env.CHROMIUM ?? findProgram(['chromium', 'chromium-browser', 'google-chrome']);

/** The browsers' programs, or undefined where there is none. */
export const chromiumPath = findChromium();
export const firefoxPath = process.env.FIREFOX ?? findProgram(['firefox-esr', 'firefox']);

/** Starts headless Chromium. The caller closes it. @param {string[]} [args] */
export function launchChromium(args = []) {
  // The benchmark may have installed it since this module was loaded.
  const executablePath = findChromium();
  if (!executablePath) throw new Error('Chromium is not on PATH; install it, or set CHROMIUM');
  const offline = [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-quic',
  ];
  return chromium.launch({
    executablePath,
    args: [...offline, '--disable-gpu', '--disable-sync', ...args],
  });
}

// With no DNS, Firefox's own services cannot reach out. The test server is addressed by number.
const FIREFOX_PREFERENCES = {
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'browser.shell.checkDefaultBrowser': false,
};

/**
 * Opens `url` in headless Firefox. Playwright drives only its own patched Firefox, so the page has
 * to report back by itself: see `nextPost`.
 * @param {string} url
 */
export function openInFirefox(url) {
  if (!firefoxPath) throw new Error('Firefox is not on PATH; install it, or set FIREFOX');
  const profile = mkdtempSync(join(tmpdir(), 'isobit-firefox-'));
  const preferences = Object.entries(FIREFOX_PREFERENCES);
  writeFileSync(
    join(profile, 'user.js'),
    preferences.map(([name, value]) => `user_pref("${name}", ${value});\n`).join(''),
  );
  const firefox = spawn(firefoxPath, ['--headless', '--no-remote', '--profile', profile, url], {
    stdio: 'ignore',
    env: { ...process.env, HOME: profile },
  });
  const exited = once(firefox, 'exit');
  return {
    async close() {
      firefox.kill();
      await exited;
      rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/**
 * Serves directories on a free port of the loopback interface.
 * @param {Record<string, string>} directories URL prefixes, such as '/' or '/shared/', and their directories.
 * @param {{ headers?: Record<string, string>, pages?: Record<string, string> }} [options]
 *   `headers` go on every response. `pages` maps paths to HTML or scripts, sent with no charset.
 */
export async function serve(directories, { headers = {}, pages = {} } = {}) {
  const mounts = Object.entries(directories)
    .sort(([a], [b]) => b.length - a.length)
    .map(([prefix, directory]) => ({ prefix, files: sirv(directory, { dev: true }) }));
  /** @type {string[]} The path of every request so far. */
  const requests = [];

  const server = createServer((request, response) => {
    const path = request.url ?? '/';
    requests.push(path);
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    const page = pages[path];
    const mount = mounts.find(({ prefix }) => path.startsWith(prefix));
    if (request.method === 'POST') {
      void request.toArray().then((chunks) => {
        response.end();
        server.emit('post', Buffer.concat(chunks).toString());
      });
    } else if (page !== undefined) {
      response
        .setHeader('Content-Type', path.endsWith('.js') ? 'text/javascript' : 'text/html')
        .end(page);
    } else if (mount && path !== '/favicon.ico') {
      request.url = path.slice(mount.prefix.length - 1);
      mount.files(request, response);
    } else {
      response.writeHead(path === '/favicon.ico' ? 204 : 404).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());

  return {
    /** With no slash at the end. */
    url: `http://127.0.0.1:${port}`,
    requests,
    /** The body of the next POST request. */
    nextPost: async () => String((await once(server, 'post'))[0]),
    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
