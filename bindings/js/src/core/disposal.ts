// Shared by tensors and models, which hold wasm memory and which frameworks wrap in proxies.

/** `[Symbol.dispose]()`, for `using`, if the program's TypeScript libraries know that symbol. */
export type UsingSupport = SymbolConstructor extends { readonly dispose: infer Key extends symbol }
  ? Record<Key, () => void>
  : object;

/** Where the engine lacks the symbol, compilers of `using` look for this registered one. */
export const DISPOSE: unique symbol = ((Symbol as { dispose?: symbol }).dispose ??
  Symbol.for('Symbol.dispose')) as never;

/**
 * The key of a function that gives an object's private state. A `#field` cannot be read through a
 * proxy, such as Vue's `ref`, and a plain one would itself be wrapped, but functions are left alone.
 */
export const STATE = Symbol('state');

/**
 * The key of a model's method that undoes its latest run's change to the state. It is registered,
 * since `isobit/ort` is bundled separately.
 */
export const ROLLBACK: unique symbol = Symbol.for('isobit.rollback');
