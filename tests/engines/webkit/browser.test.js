import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';

import { checkGoldenInBrowser } from '../../js/support/reports.js';

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Opens `url` in WebKitGTK, through its WebDriver. It has no headless mode, so it gets a display. */
async function openInWebKit(t, url) {
  const port = await freePort();
  const driver = spawn('xvfb-run', ['--auto-servernum', 'WebKitWebDriver', `--port=${port}`], {
    stdio: 'ignore',
    detached: true,
    // Unlike Safari, this port has no shared memory in isolated pages unless it is asked.
    env: { ...process.env, JSC_useSharedArrayBuffer: '1' },
  });
  // The display, the driver and the browser are one process group.
  t.after(() => process.kill(-driver.pid));

  async function send(method, path, body) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      method,
      body: JSON.stringify(body),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebKitWebDriver: ${value.message}`);
    return value;
  }
  while (!(await send('GET', '/status').catch(() => false)))
    await setTimeout(200, 0, { signal: t.signal });
  const { sessionId, capabilities } = await send('POST', '/session', { capabilities: {} });
  t.diagnostic(`${capabilities.browserName} ${capabilities.browserVersion}`);
  await send('POST', `/session/${sessionId}/url`, { url });
  return { close: () => send('DELETE', `/session/${sessionId}`) };
}

test(
  'the golden tests pass in WebKit, on both backends and on threads',
  { timeout: 900_000 },
  (t) => checkGoldenInBrowser(t, (url) => openInWebKit(t, url)),
);
