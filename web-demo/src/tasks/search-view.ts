// The task of searching sentences by meaning.

import { search as settings } from '../../tasks.json';
import { engine } from '../engine';
import { requireAtMostOne, joinFileNames, readText, sortFiles } from '../files';
import { showCode } from '../ui/code';
import { byId, h, onFiles } from '../ui/dom';
import { createBars, createDigestBadge, formatDuration, formatFileSize } from '../ui/figures';
import { Status } from '../ui/status';
import { compareWithNative } from '../ui/native-checksums';
import type { Progress } from '../worker/timing';
import { DOWNLOAD_BYTES, downloadEmbedder } from './hub';
import { splitSentences } from './sentences';
import sampleSentences from './sentences.txt?raw';
import { SEARCH_SNIPPET } from './snippets';

const status = new Status('search-status');
const query = byId<HTMLInputElement>('query');
const sentences = byId<HTMLTextAreaElement>('sentences');
const downloadButton = byId<HTMLButtonElement>('download-model');
let hasModel = false;

/** A cell for each element: the colour shows its sign, and the opacity its magnitude. */
function createEmbeddingCells(embedding: Float32Array): HTMLElement[] {
  const maxMagnitude = Math.max(...embedding.map(Math.abs));
  return Array.from(embedding, (value) => {
    const cell = h('i', { className: value < 0 ? 'negative' : '', title: String(value) });
    cell.style.opacity = String(0.08 + 0.92 * Math.abs(value / maxMagnitude));
    return cell;
  });
}

async function search(progress: Progress): Promise<void> {
  const text = query.value.trim();
  const all = splitSentences(sentences.value, 'The list');
  byId('sentence-count').textContent = `${all.length}, one a line`;
  if (!hasModel) return;
  byId('search-outcome').hidden = !text;
  if (!text) return byId('matches').replaceChildren(h('p', 'note', 'Type something to look for.'));

  const { matches, embedding, digest, milliseconds } = await engine.search(text, all, progress);
  const rows = matches.map(({ sentence, score }, rank) => ({
    name: sentence,
    length: Math.max(score, 0),
    value: score.toFixed(3),
    marked: rank === 0,
  }));
  byId('matches').replaceChildren(createBars(rows));
  byId('embedding').replaceChildren(...createEmbeddingCells(embedding));
  byId('search-time').textContent = formatDuration(milliseconds);
  byId('search-digest').replaceChildren(createDigestBadge(digest));
  const isExample = settings.queries.includes(text);
  byId('search-native-checksums').replaceChildren(
    ...(isExample ? compareWithNative(digest, (t) => t.tasks[text]) : []),
  );
  byId('search-note').textContent = isExample
    ? 'The native builds gave these digests for the same words.'
    : 'A server gives this digest too. Pick an example to see those of x86 and ARM.';
}

function scheduleSearch(): void {
  // runLatest compares tasks by identity, so each call needs a new closure.
  void status.runLatest((progress) => search(progress));
}

async function downloadModel(progress: Progress): Promise<void> {
  const bar = byId<HTMLProgressElement>('download-progress');
  function show(bytes: number): void {
    bar.value = bytes / DOWNLOAD_BYTES;
    byId('download-count').textContent =
      `${formatFileSize(bytes)} of ${formatFileSize(DOWNLOAD_BYTES)}`;
  }
  show(0);
  byId('download-meter').hidden = false;
  try {
    await engine.openEmbedder(await downloadEmbedder(show));
    hasModel = true;
    byId('download-count').textContent = 'Reading the sentences…';
    await search(progress);
  } finally {
    byId('download-offer').hidden = hasModel;
    byId('download-meter').hidden = true;
    downloadButton.disabled = false;
  }
}

async function openFiles(files: File[], progress: Progress): Promise<void> {
  const file = requireAtMostOne((await sortFiles(files)).text, 'text file');
  if (!file) throw new Error(`This task takes a text file, not ${joinFileNames(files)}.`);
  sentences.value = splitSentences(await readText(file), file.name).join('\n');
  await search(progress);
}

export function startSearch(): void {
  query.value = settings.queries[0]!;
  sentences.value = sampleSentences.trimEnd();
  for (const example of settings.queries) {
    const onclick = () => {
      query.value = example;
      scheduleSearch();
    };
    byId('examples').append(h('button', { className: 'chip', type: 'button', onclick }, example));
  }
  downloadButton.textContent = `Download the model (${formatFileSize(DOWNLOAD_BYTES)})`;
  downloadButton.onclick = () => {
    downloadButton.disabled = true;
    void status.run(downloadModel);
  };
  query.oninput = sentences.onchange = scheduleSearch;
  onFiles(
    byId('search-view'),
    byId('sentence-files'),
    (files) => void status.run((progress) => openFiles(files, progress)),
  );
  showCode('search-code', SEARCH_SNIPPET);
  scheduleSearch();
}
