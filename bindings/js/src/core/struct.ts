// How JavaScript sees C's pointers and structs. generated/structs.ts has a value for each struct.

/** An address in wasm memory, or 0. A pointer to one C type is not taken for a pointer to another. */
export type Pointer<Type extends string = string> = number & { readonly pointsTo?: Type };

export interface Struct<Name extends string> {
  readonly name: Name;
  readonly size: number;
}

export interface Readable<Name extends string, Fields> extends Struct<Name> {
  read(view: DataView, at: number): Fields;
}

export interface Writable<Name extends string, Fields> extends Struct<Name> {
  write(view: DataView, at: number, fields: Fields): void;
}
