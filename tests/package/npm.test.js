// What npm's own commands do with the package.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import { read, root, scratch, write } from '../cli/support/programs.js';

const { scripts } = JSON.parse(fs.readFileSync(join(root, 'package.json')));

function npm(cwd, ...args) {
  const { status, stdout, stderr } = spawnSync('npm', args, { cwd, encoding: 'utf8' });
  assert.equal(status, 0, stderr);
  return { stdout, stderr };
}

// `prepack` would rebuild dist/.
const PACK = ['pack', '--json', '--ignore-scripts', '--pack-destination', scratch('.')];
const [{ filename, files }] = JSON.parse(npm(root, ...PACK).stdout);
write('package.json', '{ "private": true }');
const installing = npm(scratch('.'), 'install', '--no-audit', '--no-fund', '--offline', filename);
const installed = (...path) => join(scratch('node_modules/isobit'), ...path);

test('the packed package installs and rebuilds with no warning', () => {
  const warnings = installing.stderr + npm(scratch('.'), 'rebuild').stderr;
  assert.doesNotMatch(warnings, /isobit/);
});

test("every link in the packed package's docs leads to a file in it", () => {
  const pages = files.map(({ path }) => path).filter((path) => path.endsWith('.md'));
  const links = pages.flatMap((page) => {
    const found = fs.readFileSync(installed(page), 'utf8').matchAll(/\]\(([^)#:\s]+)[)#]/g);
    return Array.from(found, ([, target]) => join(dirname(page), target));
  });
  assert.ok(links.includes('docs/javascript.md'));
  assert.deepEqual(
    links.filter((link) => !fs.existsSync(installed(link))),
    [],
  );
});

test('every page that a message or a comment points to is in the packed package', () => {
  const search = ['grep', '-ohE', 'docs/[a-z-]+\\.md', '--', 'src', 'include', 'bindings'];
  const pages = execFileSync('git', search, { cwd: root, encoding: 'utf8' }).trim().split('\n');
  assert.deepEqual(
    pages.filter((page) => !fs.existsSync(installed(page))),
    [],
  );
});

/** Runs one of the package's scripts where there is no compiler, and `apt-get` only takes notes. */
function withoutTools(script, npmCommand) {
  fs.mkdirSync(scratch('bin'), { recursive: true });
  write('calls', '');
  for (const name of ['apt-get', 'sudo']) {
    const source = `#!/bin/sh\necho ${name} "$@" >> '${scratch('calls')}'\n`;
    fs.writeFileSync(scratch(`bin/${name}`), source, { mode: 0o755 });
  }
  const env = { PATH: scratch('bin'), npm_command: npmCommand };
  const args = scripts[script].split(' ').slice(1);
  const { stderr } = spawnSync(process.execPath, args, { cwd: root, env, encoding: 'utf8' });
  return { stderr, calls: read('calls', 'utf8') };
}

test('installing from a git URL prints what to install, and installs nothing', () => {
  // npm runs the first of these, and other package managers the second.
  for (const [script, command] of [
    ['preprepare', 'install'],
    ['prepack', 'run-script'],
  ]) {
    const { stderr, calls } = withoutTools(script, command);
    assert.match(stderr, /Missing: cc, cmake, ninja[^]*sudo apt-get install -y gcc/);
    assert.equal(calls, '');
  }
});

test('npm start and npm pack do their own set-up', () => {
  assert.match(withoutTools('start', 'start').calls, /apt-get update/);
  assert.match(withoutTools('prepack', 'pack').calls, /apt-get update/);
});

test('on Windows, each script says to use WSL', () => {
  const windows = 'data:text/javascript,Object.defineProperty(process,"platform",{value:"win32"})';
  const commands = Object.values(scripts).filter((command) => command.startsWith('node scripts/'));
  assert.ok(commands.length > 0);
  for (const command of commands) {
    const args = ['--import', windows, ...command.split(' ').slice(1)];
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: 'utf8' });
    assert.match(stderr, /run them in WSL/, command);
    assert.equal(status, 1);
  }
});
