// Building the page. Strings only ever become text nodes, so a user's file cannot inject markup.

type Child = Node | string | false | undefined;

/** Makes an element. `properties` may be just its class. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: string | Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === 'string' ? { className: properties } : properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export function byId<Type extends HTMLElement = HTMLElement>(id: string): Type {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element as Type;
}

/** One of a group of radio buttons, shown as its label alone. */
export function createRadioButton(
  group: string,
  value: string,
  onchange: () => void,
  ...content: Child[]
): HTMLLabelElement {
  const radio = h('input', { type: 'radio', name: group, value, className: 'unseen', onchange });
  return h('label', {}, radio, ...content);
}

export function paint(
  canvas: HTMLCanvasElement,
  image: ImageData | ImageBitmap,
): HTMLCanvasElement {
  [canvas.width, canvas.height] = [image.width, image.height];
  const context = canvas.getContext('2d');
  if (image instanceof ImageData) context?.putImageData(image, 0, 0);
  else context?.drawImage(image, 0, 0);
  return canvas;
}

export function download(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content]));
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Passes on the files that are picked with `input`, or dropped on the page while `view` shows. */
export function onFiles(
  view: HTMLElement,
  input: HTMLInputElement,
  accept: (files: File[]) => void,
): void {
  const acceptFileList = (list?: FileList | null) => list?.length && accept([...list]);
  input.addEventListener('change', () => {
    acceptFileList(input.files);
    input.value = ''; // So that the same file can be picked again.
  });
  for (const type of ['dragover', 'dragleave', 'drop'] as const) {
    addEventListener(type, (event) => {
      if (view.hidden || !event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      view.classList.toggle('dragging', type === 'dragover');
      if (type === 'drop') acceptFileList(event.dataTransfer.files);
    });
  }
}
