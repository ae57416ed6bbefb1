import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { ANIMAL_FORMS, LOOKALIKES } from './support/label-forms.js';
import { FASHION, fixture, MODEL, python, testEach, write } from './support/programs.js';

const INPUT = join(FASHION, 'bag-1.in0.npy');
const LABELS = readFileSync(join(FASHION, 'labels.txt'), 'utf8').trimEnd().split('\n');
const RUN = [
  'run',
  ...['model.tflite', 'scores.npy'].map((name) => fixture(`numbered-labels/${name}`)),
];

function readNames(isobit, text) {
  write('names', text);
  const { top } = isobit.json(0, ...RUN, '--labels=names');
  return top.sort((a, b) => a.index - b.index).map(({ label }) => label);
}

testEach('labels may come as editors save them', (isobit) => {
  const names = LABELS.with(8, 'sac à "main" 包\\');
  const best = (text) => {
    write('labels.txt', text);
    const { top } = isobit.json(0, 'run', MODEL, INPUT, '--labels=labels.txt', '--top=99');
    return top.sort((a, b) => a.index - b.index).map(({ label }) => label);
  };
  assert.deepEqual(best(names.join('\n')), names);
  assert.deepEqual(best(`\uFEFF${names.join(' \r\n')}\r\n\r\n \r\n`), names);
  assert.deepEqual(best(names.with(3, '').join('\r')), names.with(3, ''));
  const run = ['run', MODEL, INPUT, '--labels=labels.txt'];
  write('labels.txt', LABELS.with(8, '\x1b[2Jbag').join('\n'));
  assert.match(isobit.succeeds(...run), / \?\[2Jbag/);
  write('labels.txt', LABELS.slice(1).join('\n'));
  isobit.refuses(
    /has 9 labels, but output 0 .* has 10 classes; if class 0 is "background"/,
    ...run,
  );
  write('labels.txt', Buffer.from(names.join('\n'), 'latin1'));
  isobit.refuses(/line 9 is not UTF-8/, ...run);
});

testEach('an unquoted comma after an id is part of the name', (isobit) => {
  const names = readNames(isobit, '0,ant\n1,bee, big\n2,cat\n3,cow\n');
  assert.deepEqual(names, ['ant', 'bee, big', 'cat', 'cow']);
});

testEach('every form of labels gives each class its own name', (isobit) => {
  for (const text of ANIMAL_FORMS) {
    assert.deepEqual(readNames(isobit, text), ['ant', 'bee', 'cat', 'cow'], text);
  }
  const gaps = readFileSync(fixture('numbered-labels/gaps.txt'));
  assert.deepEqual(readNames(isobit, gaps), ['ant', 'bee', '', 'cow']);
  assert.deepEqual(readNames(isobit, '0,"a, ""b"""\n1,c, d\n2,e\n3,f'), [
    'a, "b"',
    'c, d',
    'e',
    'f',
  ]);
  assert.deepEqual(readNames(isobit, '["\\u00e9", "\\ud83d\\udc04", "\\"\\\\", null]'), [
    'é',
    '🐄',
    '"\\',
    '',
  ]);
});

// PyYAML and Python write the files, so they are the oracle for quoting, escapes and line folding.
const UNUSUAL_NAMES = ["it's: a, [b] #c", 'é "🐄" \\n', 'no', `${'long name, '.repeat(12)}end`];
write('unusual.json', JSON.stringify(UNUSUAL_NAMES));
python(`
import yaml
names = json.load(open('unusual.json', encoding='utf-8'))
texts = [repr(names), ascii(dict(enumerate(names)))] + [
    yaml.dump({'nc': 4, 'names': value}, default_flow_style=flow, allow_unicode=unicode)
    for value in (names, dict(enumerate(names))) for flow in (False, None, True) for unicode in (False, True)]
for i, text in enumerate(texts): open(f'dump{i}.{"txt" if i < 2 else "yaml"}', 'w', encoding='utf-8').write(text)`);

testEach("labels from PyYAML and from Python's repr keep every character", (isobit) => {
  for (let i = 0; i < 14; i++) {
    const { top } = isobit.json(0, ...RUN, `--labels=dump${i}.${i < 2 ? 'txt' : 'yaml'}`);
    const names = top.sort((a, b) => a.index - b.index).map(({ label }) => label);
    assert.deepEqual(names, UNUSUAL_NAMES, `dump${i}`);
  }
  write('data.yaml', 'train: a\nval: b\nnc: 4\nnames: coco.names\n');
  isobit.refuses(/no list or map of classes/, ...RUN, '--labels=data.yaml');
});

testEach('a line break inside quotes shifts no name', (isobit) => {
  for (const text of [
    '0,"red\nant"\n1,bee\n2,cat\n3,cow',
    '"red\r\n\r\nant",0\r\nbee,1\r\ncat,2\r\ncow,3',
    'name,colour\n"red\nant",red\nbee,gold\ncat,grey\ncow,brown',
    'id,name,note\n0,"red\nant","""small""\n1,many"\n1,bee,x\n2,cat,x\n3,cow,x',
  ]) {
    assert.deepEqual(readNames(isobit, text), ['red ant', 'bee', 'cat', 'cow'], text);
  }
  write('names', '"red\nant"\nbee\ncat');
  isobit.refuses(/line 1 opens a quote that a later line closes/, ...RUN, '--labels=names');
});

testEach('names that only look like ids or JSON stay whole', (isobit) => {
  for (const names of LOOKALIKES) {
    assert.deepEqual(readNames(isobit, names.join('\n')), names);
  }
});

testEach('ambiguous or broken labels are refused by their cause', (isobit) => {
  for (const [message, text] of [
    [/ids from 0 to 2, but .* 4 classes.*background class first/, '0 ant\n1 bee\n2 cat'],
    [/ids from 1 to 4, .*counts from 1/, '1,ant\n2,bee\n4,cow'],
    [/gives id 1 twice/, '0 ant\n1 bee\n1 cat\n3 cow'],
    [/line 3 has no class id/, '0 ant\n1 bee\ncat\n3 cow'],
    [/several columns/, '0,x,ant\n1,y,bee\n2,z,cat\n3,w,cow'],
    [/line 2: the file ends inside a list/, '["ant",\n"bee"'],
    [/line 1: expected ',' or ':'/, '{"0": "ant" "1": "bee"}'],
    [/from class ids to names/, '{"ant": "bee"}'],
    [/no labels/, '[]'],
    [/\.pbtxt label map/, "item {\n  id: 1\n  name: 'ant'\n}"],
    [/line 3: .*an alias/, 'names:\n- ant\n- *bee\n- cat\n- cow'],
    [/ends inside a quoted string/, "['ant', 'bee', 'cat', 'cow]"],
  ]) {
    write('names', text);
    isobit.refuses(message, ...RUN, '--labels=names');
  }
});

testEach('one score with two labels is a choice between them', (isobit) => {
  const [model, score, labels] = ['model.tflite', 'score.npy', 'labels.txt'].map((name) =>
    fixture(`single-sigmoid/${name}`),
  );
  assert.match(
    isobit.succeeds('run', model, score, '--labels', labels),
    /0\.8984 +0 +no\n +0\.1016 +1 +yes\n/,
  );
});
