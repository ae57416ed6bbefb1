// A table of digests by target, in which a cell that differs is red.

import { h } from '../ui/dom';
import { createDigestBadge } from '../ui/figures';

export interface Column {
  backend: string;
  platform: string;
}

export interface Row {
  name: string;
  /** One for each column; undefined where that target has no such digest. */
  digests: (number | undefined)[];
  /** The digest that every cell should hold. */
  expected: number | undefined;
}

export function countDifferences({ digests, expected }: Row): number {
  return digests.filter((digest) => digest === undefined || digest !== expected).length;
}

function createCell(digest: number | undefined, expected: number | undefined): HTMLElement {
  if (digest === undefined) return h('td', 'different', 'none');
  if (digest === expected) return h('td', 'same', createDigestBadge(digest));
  return h('td', 'different', createDigestBadge(digest), h('span', 'unseen', ' differs'));
}

/** Lets a narrow screen break a name after its underscores. */
function addWordBreaks(name: string): (Node | string)[] {
  return name.split(/(?<=_)/).flatMap((part) => [part, h('wbr')]);
}

/** Fills `frame`. The row `first`, if any, is marked as the first difference and brought into view. */
export function showGrid(frame: HTMLElement, columns: Column[], rows: Row[], first?: Row): void {
  const headings = columns.map(({ backend, platform }) =>
    h('th', { scope: 'col' }, backend, h('small', {}, platform)),
  );
  const lines = rows.map((row) =>
    h(
      'tr',
      row === first ? 'first' : '',
      h(
        'th',
        { scope: 'row' },
        ...addWordBreaks(row.name),
        row === first && h('strong', {}, 'first difference'),
      ),
      ...row.digests.map((digest) => createCell(digest, row.expected)),
    ),
  );
  const corner = h('th', { scope: 'col' }, h('span', 'unseen', 'Name'));
  frame.replaceChildren(
    h('table', {}, h('thead', {}, h('tr', {}, corner, ...headings)), h('tbody', {}, ...lines)),
  );
  frame.style.setProperty('--columns', String(columns.length));
  frame.hidden = false;
  const marked = frame.querySelector<HTMLElement>('.first');
  frame.scrollTop = marked ? marked.offsetTop - frame.clientHeight / 2 : 0;
}
