// Class names, from the CLI's label reader compiled to WebAssembly.

import readerUrl from '../../../build/wasm-scalar/labels.wasm?url';
import { fetchFile } from '../files';

export interface LabelFile {
  name: string;
  text: string;
}

/** A file can have several interpretations, so the model's class count selects one. */
export interface Labels {
  /** The largest id plus 1. */
  classCount: number;
  /** Returns undefined if the file does not match. A detector's count excludes the background. */
  getNames(classCount: number, isDetector?: boolean): string[] | undefined;
  explainMismatch(classCount: number): string;
}

/** The exports of web-demo/wasm/labels.c. */
interface Reader {
  memory: WebAssembly.Memory;
  _initialize(): void;
  allocate_string(length: number): number;
  parse(path: number, text: number): number;
  count_classes(): number;
  get_names(classCount: number, isDetector: boolean): number;
  explain_mismatch(classCount: number): number;
}

let compiled: WebAssembly.Module | undefined;

/** Each file gets its own instance, whose memory is collected with the result. */
export async function parseLabels({ name, text }: LabelFile): Promise<Labels> {
  compiled ??= await WebAssembly.compile(
    await (await fetchFile(readerUrl, 'The label reader')).arrayBuffer(),
  );
  const env = { emscripten_notify_memory_growth: () => undefined };
  const reader = (await WebAssembly.instantiate(compiled, { env })).exports as unknown as Reader;
  reader._initialize();

  const decoder = new TextDecoder();
  function readString(address: number): string {
    const bytes = new Uint8Array(reader.memory.buffer, address);
    return decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
  }
  function writeString(string: string): number {
    const bytes = new TextEncoder().encode(string);
    const address = reader.allocate_string(bytes.length);
    new Uint8Array(reader.memory.buffer).set(bytes, address);
    return address;
  }

  const error = reader.parse(writeString(name), writeString(text));
  if (error) throw new Error(readString(error));

  // The module never frees a result, and the camera asks for the names on every frame.
  const cache = new Map<string, string[] | undefined>();
  function getNames(classCount: number, isDetector = false) {
    const key = `${classCount} ${isDetector}`;
    if (!cache.has(key)) {
      const address = reader.get_names(classCount, isDetector);
      const pointers = address ? new Uint32Array(reader.memory.buffer, address, classCount) : null;
      cache.set(key, pointers ? Array.from(pointers, readString) : undefined);
    }
    return cache.get(key);
  }
  return {
    classCount: reader.count_classes(),
    getNames,
    explainMismatch: (classCount) => readString(reader.explain_mismatch(classCount)),
  };
}

const opened: { file: LabelFile; labels: Labels }[] = [];

/** Parses a visitor's file, and returns the id by which runs refer to it. */
export async function openLabels(file: LabelFile): Promise<number> {
  const id = opened.findIndex(
    (each) => each.file.name === file.name && each.file.text === file.text,
  );
  return id >= 0 ? id : opened.push({ file, labels: await parseLabels(file) }) - 1;
}

export function getLabels(id: number): Labels {
  return opened[id]!.labels;
}

export function explainLabelMismatch(id: number, classCount: number): string {
  return getLabels(id).explainMismatch(classCount);
}
