// Writes src/generated/structs.ts: a typed reader or writer for each struct of wasm/structs.c.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

import { createMemory, readCString } from '../src/core/memory.js';

interface Field {
  readonly name: string;
  readonly offset: number;
  readonly size: number;
  readonly kind: 'bool' | 'int' | 'unsigned' | 'float' | 'floats' | 'address' | 'own_size';
}

interface Struct {
  readonly name: string;
  readonly size: number;
  readonly use: 'read' | 'write' | 'both';
  readonly fields: Field[];
}

/** A field's type, and its code in terms of `view`, the struct's address `at`, and `fields`. */
interface Access {
  readonly type: string;
  readonly read?: string;
  readonly write?: string;
}

const DIRECTORY = 'bindings/js/src/generated';
const WORD = 4;

function readStructLayouts(): Struct[] {
  const memory = createMemory(false);
  const text = (pointer: number): string => readCString(memory, pointer);
  const structs: Struct[] = [];
  const env = {
    memory,
    declare_struct(name: number, size: number, use: number) {
      structs.push({ name: text(name), size, use: text(use) as Struct['use'], fields: [] });
    },
    declare_field(path: number, offset: number, size: number, kind: number) {
      const name = text(path).replaceAll('.', '_');
      structs.at(-1)?.fields.push({ name, offset, size, kind: text(kind) as Field['kind'] });
    },
  };
  const wasm = readFileSync('build/wasm-scalar/bindings/js/wasm/structs.wasm');
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(wasm), { env });
  (exports.declare_structs as () => void)();
  return structs;
}

function getAccessors(struct: Struct, { name, offset, size, kind }: Field): Access {
  const [at, value] = [`at + ${offset}`, `fields.${name}`];
  switch (kind) {
    case 'address':
      return { type: 'number', read: at };
    case 'own_size':
      return { type: '', write: `view.setUint32(${at}, ${struct.size}, true)` };
    case 'bool':
      return {
        type: 'boolean',
        read: `view.getUint8(${at}) !== 0`,
        write: `view.setUint8(${at}, ${value} ? 1 : 0)`,
      };
    case 'floats': {
      const each = (code: (address: string, i: number) => string): string[] =>
        Array.from({ length: size / WORD }, (_, i) => code(`at + ${offset + i * WORD}`, i));
      return {
        type: 'readonly number[]',
        read: `[${each((address) => `view.getFloat32(${address}, true)`).join(', ')}]`,
        write: each((address, i) => `view.setFloat32(${address}, ${value}[${i}] ?? 0, true)`).join(
          '; ',
        ),
      };
    }
    default: {
      if (size !== WORD) throw new Error(`${struct.name}.${name} has ${size} bytes, not ${WORD}`);
      const type = { int: 'Int32', unsigned: 'Uint32', float: 'Float32' }[kind];
      return {
        type: 'number',
        read: `view.get${type}(${at}, true)`,
        write: `view.set${type}(${at}, ${value}, true)`,
      };
    }
  }
}

function generateDeclaration(struct: Struct): string {
  const { name, size, use } = struct;
  const fields = struct.fields.map((field) => ({ ...field, ...getAccessors(struct, field) }));
  const [readable, writable] = [fields.filter((f) => f.read), fields.filter((f) => f.write)];
  const formatType = (list: typeof fields): string =>
    `{ ${list.flatMap((f) => (f.type ? `${f.name}: ${f.type}` : [])).join('; ')} }`;
  const types = [];
  const members = [`name: '${name}'`, `size: ${size}`];
  if (use !== 'write') {
    types.push(`Readable<'${name}', ${formatType(readable)}>`);
    members.push(
      `read: (view, at) => ({ ${readable.map((f) => `${f.name}: ${f.read}`).join(', ')} })`,
    );
  }
  if (use !== 'read') {
    types.push(`Writable<'${name}', ${formatType(writable)}>`);
    members.push(`write(view, at, fields) { ${writable.map((f) => f.write).join('; ')}; }`);
  }
  return `export const ${name}: ${types.join(' & ')} = {\n  ${members.join(',\n  ')},\n};\n`;
}

export function writeStructs(): void {
  const heading =
    '// Written by bindings/js/build/structs.ts, from bindings/js/wasm/structs.c.\n' +
    "import type { Readable, Writable } from '../core/struct.js';\n";
  mkdirSync(DIRECTORY, { recursive: true });
  writeFileSync(
    `${DIRECTORY}/structs.ts`,
    [heading, ...readStructLayouts().map(generateDeclaration)].join('\n'),
  );
}
