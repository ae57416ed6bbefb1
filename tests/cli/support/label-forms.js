// Label files of four classes.
import { readFileSync } from 'node:fs';

/** Each names ant, bee, cat and cow. */
export const ANIMAL_FORMS = [
  readFileSync(new URL('../fixtures/numbered-labels/prefixed.txt', import.meta.url), 'utf8'),
  '3:cow\n0:ant\n2: cat\n1 : bee',
  '1. ant\n2. bee\n3. cat\n4. cow\n',
  '# classes\nnames:\n  0: ant\n  1: bee\n\n  2: cat\n  3: cow\n',
  "{0: 'ant',\n 1: 'bee',\n 2: \"cat\",\n 3: 'cow'}",
  '0,ant\n1,bee\n3,cow\n2,cat\n',
  'cow\t3\nant\t0\nbee\t1\ncat\t2\n',
  'Animals;;\n\n"index";"mid";"display_name"\n0;/m/1;"ant"\n1;/m/2;bee\n;;\n2;/m/3;cat\n3;/m/4;cow\n',
  'name,colour\nant,red\nbee,gold\ncat,grey\ncow,brown\n',
  'label\nant\nbee\ncat\ncow\n',
  'ant, bee, cat, cow\n',
  '0.0,ant\n1.0,bee\n2.0e+00,cat\n3.0,cow\n',
  '```json\n// Animals\n["ant", "bee", "cat", "cow"]\n```\n',
  '\uFEFF[\n "ant", "bee", "cat", "\\u0063ow"\n]\n',
  '{"3": "cow", "0": "ant", "1": "bee", "2": "cat"}',
  '{"cow": 3, "ant": 0, "bee": 1, "cat": 2}',
  '{"0": ["n1", "ant"], "1": ["n2", "bee"], "2": ["n3", "cat"], "3": ["n4", "cow"]}',
  '{"size": [1], "id2label": {"0": "ant", "1": "bee", "2": "cat", "3": "cow"}}',
  '{"architecture": "resnet18", "label_names": ["ant", "bee", "cat", "cow"], "cfg": {"mean": [0.4]}}',
  "['ant', 'bee', \"cat\", 'c\\x6fw']",
  "CLASSES = (\n  'ant', 'bee',  # insects\n  u'cat', 'cow',\n)\n",
  "{'cow': 3, 'ant': 0, 'bee': 1, 'cat': 2}",
  '[ant, bee, cat, cow]',
  '---\n- ant\n- "bee"\n- cat # pet\n- cow\n',
  '- name: cow\n  id: 3\n- name: cat\n  id: 2\n- id: 0\n  name: ant\n- id: 1\n  name: bee\n',
  'cow: 3\nant: 0\nbee: 1\ncat: 2\n',
  "train: ../train/images\nval: ../valid/images\nnc: 4\nnames: ['ant', bee,\n  'cat', 'cow']\n",
  'nc: 4\r\nnames:\r\n- ant\r\n- bee\r\n- cat\r\n- cow\r\ntrain: images\r\n',
  'a: 1\nb: 2\nc: 3\nd: 4\ne: 5\nf: 6\nnames:\n  0: ant\n  1: bee\n  2: cat\n  3: cow\ndownload: |\n  names: [x]\n',
  'dataset:\n  classes:\n    - ant\n    - bee\n    - cat\n    - cow\n  size: 4\n',
  JSON.stringify(['cow', 'cat', 'bee', 'ant'].map((name, i) => ({ name, id: 3 - i }))),
];

/** Lists of names that only look like ids or JSON. */
export const LOOKALIKES = [
  ['3', '2', '1', '0'],
  ['!', '"', '5" disk', '12"'],
  ['20 mph', '30 mph', '50 km/h', '70 knots'],
  ['1 star', '2 stars', '3 stars', '4 stars'],
  ['Apple: scab', 'Apple: rust', 'class: other', '- none -'],
  ['(', ')', '-', '['],
  ['[noise]', 'yes', '7 up', 'tench, Tinca tinca'],
];
