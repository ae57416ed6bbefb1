// An SVG of the headline speed-ups: a panel for each table and environment, and a bar for each row.
import { type Section, formatRatio } from './ratios.js';

const PANEL_WIDTH = 250;
const LABEL_WIDTH = 185;
const BAR_SPACE = 190;
const ROW_HEIGHT = 20;
const HEADING_HEIGHT = 52;
const MARGIN = 16;

const STYLE = `
  text { font: 12px system-ui, sans-serif; fill: #1f2328 }
  .title { font-weight: 600; font-size: 13px }
  .note { fill: #59636e }
  .page { fill: #fff }
  .ahead { fill: #2f7ed8 }
  .behind { fill: #d1602b }
  line { stroke: #1f2328; stroke-dasharray: 2 2 }
  @media (prefers-color-scheme: dark) {
    text { fill: #e6edf3 }
    .note { fill: #9198a1 }
    .page { fill: #0d1117 }
    line { stroke: #e6edf3 }
  }`;

function text(x: number, y: number, content: string, attributes = ''): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x.toFixed(1)}" y="${y}" ${attributes}>${escaped}</text>`;
}

const getSpeedUps = ({ outcomes }: Section) => outcomes[0]!.speedUps.map((x) => x?.median ?? 0);

function drawPanel(section: Section, left: number, top: number, scale: number): string[] {
  const { subject, against, geometricMean } = section.outcomes[0]!;
  const peers = against.length > 1 ? 'the fastest peer' : against[0];
  const bars = getSpeedUps(section).flatMap((ratio, index) => {
    const y = top + HEADING_HEIGHT + index * ROW_HEIGHT;
    const width = ratio * scale;
    const shape = `x="${left}" y="${y - 11}" width="${width.toFixed(1)}" height="14" rx="2"`;
    return [
      `<rect class="${ratio < 1 ? 'behind' : 'ahead'}" ${shape}/>`,
      text(left + Math.max(width, scale) + 5, y, ratio ? formatRatio(ratio) : ''),
    ];
  });
  const level = (left + scale).toFixed(1);
  const start = top + HEADING_HEIGHT - 15;
  const end = start + section.rows.length * ROW_HEIGHT + 2;
  return [
    text(left, top + 12, `${section.environment}: ${formatRatio(geometricMean)}`, 'class="title"'),
    text(left, top + 28, `${subject} against ${peers}`, 'class="note"'),
    ...bars,
    `<line x1="${level}" x2="${level}" y1="${start}" y2="${end}"/>`,
  ];
}

/** Undefined if nothing that is charted was measured. */
export function drawChart(sections: Section[]): string | undefined {
  const charted = sections.filter(({ table }) => table.charted);
  if (charted.length === 0) return undefined;
  const shapes = [];
  let [width, top] = [0, MARGIN];
  for (const title of new Set(charted.map(({ table }) => table.title))) {
    const panels = charted.filter(({ table }) => table.title === title);
    const { rows } = panels[0]!;
    const scale = BAR_SPACE / Math.max(1, ...panels.flatMap(getSpeedUps));
    const left = MARGIN + LABEL_WIDTH;
    shapes.push(
      text(left - 8, top + 12, title, 'class="title" text-anchor="end"'),
      ...rows.map(({ name }, i) =>
        text(left - 8, top + HEADING_HEIGHT + i * ROW_HEIGHT, name, 'text-anchor="end"'),
      ),
      ...panels.flatMap((panel, i) => drawPanel(panel, left + i * PANEL_WIDTH, top, scale)),
    );
    width = Math.max(width, left + panels.length * PANEL_WIDTH);
    top += HEADING_HEIGHT + rows.length * ROW_HEIGHT + MARGIN;
  }
  const caption =
    'Times as fast as the peer, on one thread. Headings give the geometric mean; the dotted line is 1×.';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${top + MARGIN}" role="img">`,
    `<title>${caption}</title><style>${STYLE}</style>`,
    '<rect class="page" width="100%" height="100%"/>',
    ...shapes,
    text(MARGIN + LABEL_WIDTH, top, caption, 'class="note"'),
    '</svg>\n',
  ].join('\n');
}
