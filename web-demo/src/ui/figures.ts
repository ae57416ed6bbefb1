// Number formatting, bar charts and digest badges.

import { h } from './dom';

export interface Bar {
  name: string;
  /** From 0 to 1. */
  length: number;
  value: string;
  marked?: boolean;
  colour?: string;
}

export function createBars(rows: Bar[]): HTMLElement {
  const items = rows.map(({ name, length, value, marked, colour = '' }) => {
    const fill = h('span', 'fill');
    fill.style.width = `${100 * length}%`;
    fill.style.background = colour;
    const label = h('span', 'name', name);
    return h(
      'li',
      marked ? 'marked' : '',
      label,
      h('span', 'track', fill),
      h('span', 'value', value),
    );
  });
  return h('ol', 'bars', ...items);
}

export function formatHex(digest: number): string {
  return digest.toString(16).padStart(8, '0');
}

/** A digest in hexadecimal, beside its 32 bits as a grid, for visual comparison. */
export function createDigestBadge(digest: number): HTMLElement {
  const namespace = 'http://www.w3.org/2000/svg';
  const pattern = document.createElementNS(namespace, 'svg');
  pattern.setAttribute('viewBox', '0 0 32 16');
  pattern.ariaHidden = 'true';
  for (const value of [0, 1]) {
    let squares = '';
    for (let bit = 0; bit < 32; bit++) {
      if (((digest >>> (31 - bit)) & 1) !== value) continue;
      squares += `M${4 * (bit % 8)} ${4 * (bit >> 3)}h3.4v3.4h-3.4z`;
    }
    const path = pattern.appendChild(document.createElementNS(namespace, 'path'));
    path.setAttribute('d', squares);
    path.setAttribute('opacity', value ? '1' : '0.18');
  }
  return h('span', 'digest', pattern, h('code', {}, formatHex(digest)));
}

export function formatSignificant(value: number | bigint, digits = 3): string {
  return typeof value === 'bigint' || Number.isInteger(value)
    ? String(value)
    : String(Number(value.toPrecision(digits)));
}

export function formatPercent(fraction: number, decimals = 1): string {
  return `${(100 * fraction).toFixed(decimals)}%`;
}

export function formatFileSize(bytes: number): string {
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds >= 1) return `${formatSignificant(milliseconds)} ms`;
  const microseconds = 1000 * milliseconds;
  return `${microseconds.toFixed(microseconds < 100 ? 1 : 0)} µs`;
}
