export default {
  resolve: { alias: [{ find: /^onnxruntime-web(\/.*)?$/, replacement: 'isobit/ort' }] },
};
