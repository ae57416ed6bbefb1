// Modules that bindings/js/build makes up while bundling.

declare module 'embedded:worker' {
  const program: string;
  export default program;
}

declare module 'embedded:version' {
  const version: string;
  export default version;
}

declare module 'embedded:*.wasm' {
  const wasm: import('./core/embedded.js').Embedded;
  export default wasm;
}
