import { byId, h } from './dom';

// Splitting on this leaves the matches at the odd indices.
const TOKEN = /('(?:[^'\\\n]|\\.)*'|\/\/.*|\b(?:import|from|const|await|new|if|throw)\b)/;

function highlight(code: string): (Node | string)[] {
  return code.split(TOKEN).map((text, index) => {
    if (index % 2 === 0) return text;
    return h('span', text[0] === "'" ? 'string' : text[0] === '/' ? 'comment' : 'keyword', text);
  });
}

/** Shows a code snippet, with a button that copies it. */
export function showCode(id: string, code: string): void {
  const copy = h('button', { className: 'small', type: 'button' }, 'Copy');
  copy.hidden = !isSecureContext; // Elsewhere there is no clipboard.
  copy.onclick = () =>
    navigator.clipboard.writeText(code).then(
      () => (copy.textContent = 'Copied'),
      () => (copy.textContent = 'Not allowed'),
    );
  const lines = h('pre', { tabIndex: 0 }, h('code', {}, ...highlight(code)));
  byId(id).replaceChildren(h('article', 'card code', h('h2', {}, 'In your project', copy), lines));
}
