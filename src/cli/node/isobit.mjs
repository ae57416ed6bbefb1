#!/usr/bin/env node
// Runs the isobit command, compiled to standalone WebAssembly, under Node. This is the host side of
// src/cli/io/system.h, and the subset of WASI that C's standard output needs.
import * as fs from 'node:fs';
import process from 'node:process';
import { isatty } from 'node:tty';
import { getSystemErrorMap } from 'node:util';
import {
  isMainThread,
  MessageChannel,
  receiveMessageOnPort,
  Worker,
  workerData,
} from 'node:worker_threads';

import {
  createIncrement,
  INITIAL_BYTES,
  runParallel,
  runWorker,
  startThreads,
} from './threads.mjs';

/** The program knows only forward slashes, which Windows takes too. @param {string} path */
const toForwardSlashes = (path) =>
  process.platform === 'win32' ? path.replaceAll('\\', '/') : path;

const args = process.argv.slice(2).map(toForwardSlashes);
const PATH_KIND = { missing: 0, file: 1, directory: 2, stream: 3 };
const WASI_ERROR = { none: 0, io: 29, unsupported: 52 };
const EXIT_ERROR = 2;
/** What a shell reports for a program that SIGPIPE has ended. */
const EXIT_BROKEN_PIPE = 141;
const MAX_WRITE_SIZE = 1 << 24;
const PAGE_BYTES = 1 << 16;
/** What `system_abort_task` throws. */
const ABANDONED = new Error('the attempt was abandoned');

/** The worker's side of `supervise`.
 * @type {{ lock: Int32Array, port: import('node:worker_threads').MessagePort }} */
const signals = workerData;

/**
 * @typedef {object} Program
 * @property {(size: number) => number} malloc
 * @property {import('./threads.mjs').RunTask} run_task
 * @property {() => void} _start
 */
/** @type {Program} */
let program;
/** @type {WebAssembly.Memory} */
let memory;
let lastError = '';
let outputDiverted = false;

/** A view of the program's memory. Addresses above 2 GiB arrive as negative numbers.
 * @param {number} address @param {number} [size] */
function viewBytes(address, size) {
  return Buffer.from(memory.buffer, address >>> 0, size && size >>> 0);
}

/** @param {number} address */
function readCString(address) {
  const rest = viewBytes(address);
  return rest.toString('utf8', 0, rest.indexOf(0));
}

/** Copies data into memory from malloc, followed by a zero byte. @param {Buffer | string} data */
function copyToHeap(data) {
  const source = typeof data === 'string' ? Buffer.from(data) : data;
  const address = program.malloc(source.length + 1);
  if (address === 0) throw new Error('out of memory');
  source.copy(viewBytes(address, source.length));
  viewBytes(address)[source.length] = 0;
  return address;
}

/** Repeats a call while a pipe is full or empty. @param {() => number} call */
function retryWhileBlocked(call) {
  for (;;) {
    try {
      return call();
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** @param {number} status */
function exit(status) {
  // A command can end while it holds signals.
  release(signals.lock);
  return process.exit(status);
}

/** @param {number} fd @param {Buffer} bytes */
function writeAll(fd, bytes) {
  try {
    for (let done = 0; done < bytes.length;) {
      const size = Math.min(bytes.length - done, MAX_WRITE_SIZE);
      done += retryWhileBlocked(() => fs.writeSync(fd, bytes, done, size));
    }
  } catch (error) {
    // Node ignores SIGPIPE, which ends the native command in silence once `head` has read enough.
    if (/** @type {NodeJS.ErrnoException} */ (error).code === 'EPIPE') exit(EXIT_BROKEN_PIPE);
    throw error;
  }
}

/** Turns a function that throws into one that returns `failure`: by default C's NULL or false.
 * @param {(...numbers: number[]) => number | void} call */
function catchErrors(call, failure = 0) {
  return (/** @type {number[]} */ ...numbers) => {
    try {
      return call(...numbers) ?? 1;
    } catch (error) {
      const { errno, message } = /** @type {NodeJS.ErrnoException} */ (error);
      lastError = getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
      return failure;
    }
  };
}

/** Removes a file or an empty directory. @param {string} path */
function remove(path) {
  (fs.lstatSync(path).isDirectory() ? fs.rmdirSync : fs.unlinkSync)(path);
}

/** @param {string} path @param {string} original */
function create(path, original) {
  const status = fs.statSync(original, { throwIfNoEntry: false });
  const fd = fs.openSync(path, 'wx', status ? 0o600 : 0o666);
  if (!status) return fd;
  // Only root may give a file away, and some file systems have no owners or modes.
  catchErrors(() => fs.fchownSync(fd, status.uid, status.gid))();
  catchErrors(() => fs.fchmodSync(fd, status.mode & 0o777))();
  return fd;
}

/** @param {Int32Array} lock */
function acquire(lock) {
  while (Atomics.compareExchange(lock, 0, 0, 1) !== 0) Atomics.wait(lock, 0, 1);
}

/** @param {Int32Array} lock */
function release(lock) {
  Atomics.store(lock, 0, 0);
  Atomics.notify(lock, 0);
}

const system = {
  system_get_error_message: () => copyToHeap(lastError),
  system_get_path_kind: catchErrors((path) => {
    const status = fs.statSync(readCString(path));
    if (status.isDirectory()) return PATH_KIND.directory;
    return status.isFile() ? PATH_KIND.file : PATH_KIND.stream;
  }),
  system_open: catchErrors((path) => fs.openSync(readCString(path), 'r'), -1),
  system_append: catchErrors((path) => fs.openSync(readCString(path), 'a'), -1),
  system_create: catchErrors(
    (path, original) => create(readCString(path), readCString(original)),
    -1,
  ),
  system_close: catchErrors((fd) => fs.closeSync(fd)),
  system_get_file_size: catchErrors((fd) => {
    const status = fs.fstatSync(fd);
    return status.isFile() ? status.size : -1;
  }, -1),
  system_read: catchErrors(
    (fd, bytes, size, offset) =>
      retryWhileBlocked(() => fs.readSync(fd, viewBytes(bytes, size), 0, size, offset)),
    -1,
  ),
  system_write: catchErrors((fd, bytes, size) => writeAll(fd, viewBytes(bytes, size))),
  system_redirect_stdout() {
    outputDiverted = true;
  },
  system_hold_signals(/** @type {number} */ hold) {
    (hold ? acquire : release)(signals.lock);
  },
  system_add_temporary: (/** @type {number} */ path) => signals.port.postMessage(readCString(path)),
  system_clear_temporaries: () => signals.port.postMessage(null),
  system_rename: catchErrors((from, to) => fs.renameSync(readCString(from), readCString(to))),
  system_remove: catchErrors((path) => remove(readCString(path))),
  system_make_directory: catchErrors((path) => fs.mkdirSync(readCString(path))),
  system_list: catchErrors((path) =>
    copyToHeap([...fs.readdirSync(readCString(path)), ''].join('/')),
  ),
  system_resolve: catchErrors((path) =>
    copyToHeap(toForwardSlashes(fs.realpathSync(readCString(path)))),
  ),
  system_read_link: catchErrors((path) =>
    copyToHeap(toForwardSlashes(fs.readlinkSync(readCString(path)))),
  ),
  system_get_process_id: () => process.pid,
  system_get_seconds: () => performance.now() / 1000,
  system_stderr_is_terminal: () => isatty(2),
  system_abort_task() {
    throw ABANDONED;
  },
  /** @param {number} task @param {number} argument @param {number} index */
  host_try_task(task, argument, index) {
    try {
      program.run_task(0, task, argument, index);
      return true;
    } catch (error) {
      if (error !== ABANDONED) throw error;
      return false;
    }
  },
  /** @param {number} _user @param {number} task @param {number} argument @param {number} count */
  host_run_parallel(_user, task, argument, count) {
    runParallel(program.run_task, task, argument, count);
  },
};

const argv = ['isobit', ...args].map((argument) => Buffer.from(`${argument}\0`));

/** @type {Record<string, (...numbers: number[]) => number>} */
const wasi = {
  args_sizes_get(count, size) {
    viewBytes(count).writeUInt32LE(argv.length);
    viewBytes(size).writeUInt32LE(Buffer.concat(argv).length);
    return WASI_ERROR.none;
  },
  args_get(pointers, text) {
    for (const [index, argument] of argv.entries()) {
      viewBytes(pointers).writeUInt32LE(text, 4 * index);
      text += argument.copy(viewBytes(text));
    }
    return WASI_ERROR.none;
  },
  fd_write(fd, iovecs, count, written) {
    const table = viewBytes(iovecs);
    const parts = Array.from({ length: count }, (_, index) =>
      viewBytes(table.readUInt32LE(8 * index), table.readUInt32LE(8 * index + 4)),
    );
    const bytes = Buffer.concat(parts);
    try {
      writeAll(outputDiverted ? 2 : fd, bytes);
    } catch {
      return WASI_ERROR.io;
    }
    viewBytes(written).writeUInt32LE(bytes.length);
    return WASI_ERROR.none;
  },
  proc_exit: exit,
};

/** An engine without SIMD rejects the whole module, so the scalar backend is a second module. */
function compileProgram() {
  const read = (/** @type {string} */ name) => fs.readFileSync(new URL(name, import.meta.url));
  const isScalarRequested = args.some(
    (argument, index) =>
      argument === '--backend=scalar' || (argument === '--backend' && args[index + 1] === 'scalar'),
  );
  const simd = isScalarRequested ? undefined : read('isobit-cli.wasm');
  const usable = simd && WebAssembly.validate(simd);
  return new WebAssembly.Module(usable ? simd : read('isobit-cli-scalar.wasm'));
}

/** @param {unknown} error */
function reportCrash(error) {
  // Status 1, Node's own for an exception, would read as "a difference was found".
  console.error(`isobit: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = EXIT_ERROR;
}

function runProgram() {
  const module = compileProgram();
  // Which other WASI calls the C library links, and never needs, depends on its version.
  for (const { name } of WebAssembly.Module.imports(module)) {
    wasi[name] ??= () => WASI_ERROR.unsupported;
  }
  memory = new WebAssembly.Memory({
    initial: INITIAL_BYTES / PAGE_BYTES,
    maximum: 2 ** 32 / PAGE_BYTES,
    shared: true,
  });
  const threads = {
    host_increment: createIncrement(memory),
    host_start_threads: (/** @type {number} */ count) =>
      startThreads(count, { module, memory }, program.malloc),
  };
  const env = { memory, emscripten_notify_memory_growth() {} };
  const imports = { system: { ...system, ...threads }, wasi_snapshot_preview1: wasi, env };
  program = /** @type {Program} */ (new WebAssembly.Instance(module, imports).exports);
  program._start();
}

/** Only an idle main thread receives signals, so the program runs in a worker. */
function supervise() {
  const lock = new Int32Array(new SharedArrayBuffer(4));
  const { port1: inbox, port2: port } = new MessageChannel();
  function removeTemporaries() {
    /** @type {string[]} */
    let paths = [];
    for (let next; (next = receiveMessageOnPort(inbox));) {
      if (typeof next.message === 'string') paths.push(next.message);
      else paths = [];
    }
    for (const path of paths.reverse()) catchErrors(() => remove(path))();
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) {
    process.once(signal, () => {
      acquire(lock);
      removeTemporaries();
      process.kill(process.pid, signal);
    });
  }
  const options = { argv: args, workerData: { lock, port }, transferList: [port] };
  // Piping the worker's streams would make this process's own non-blocking.
  new Worker(new URL(import.meta.url), { ...options, stdout: true, stderr: true })
    .on('error', reportCrash)
    .on('exit', (status) => {
      removeTemporaries();
      process.exitCode ??= status;
    });
}

if (isMainThread) supervise();
else if ('worker' in workerData) runWorker(workerData.worker);
else runProgram();
