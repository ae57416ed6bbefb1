import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/parts.css';
import './styles/stage.css';
import './styles/tasks.css';
import './styles/views.css';

import imageLicence from '../../models/fashion/pictures/LICENSE?raw';
import { startFunctions } from './functions/view';
import { startRecords } from './parity/records';
import { startParity } from './parity/view';
import { startRun } from './run/view';
import { showPhotoTask, startPhotoTasks } from './tasks/photo-view';
import { startSearch } from './tasks/search-view';
import { stopCamera } from './ui/camera';
import { byId } from './ui/dom';

/** What each view does when it is first shown. */
const VIEW_INITIALIZERS = {
  photo: startPhotoTasks,
  search: startSearch,
  run: startRun,
  parity: startRecords,
  functions: startFunctions,
};
type View = keyof typeof VIEW_INITIALIZERS;

const TASKS = ['segment', 'faces', 'search'] as const;
const ROUTES = [...TASKS, 'run', 'parity', 'functions'] as const;

const started = new Set<View>();
let shown: View | undefined;

async function showView(): Promise<void> {
  const route = ROUTES.find((name) => location.hash === `#${name}`) ?? 'segment';
  const isPhotoTask = route === 'segment' || route === 'faces';
  const view = isPhotoTask ? 'photo' : route;
  if (view !== shown) stopCamera();
  shown = view;
  for (const name of Object.keys(VIEW_INITIALIZERS)) byId(`${name}-view`).hidden = name !== view;
  byId('tasks').hidden = !TASKS.some((task) => task === route);
  for (const link of document.querySelectorAll<HTMLAnchorElement>('nav a')) {
    const isCurrent = link.id === 'tasks-link' ? !byId('tasks').hidden : link.hash === `#${route}`;
    link.ariaCurrent = isCurrent ? 'page' : null;
  }
  const starting = started.has(view) ? undefined : VIEW_INITIALIZERS[view]();
  started.add(view);
  await (isPhotoTask ? showPhotoTask(route) : starting);
}

byId('image-licence').textContent = imageLicence;
addEventListener('hashchange', () => void showView());
// The parity check starts after the view, so that it does not delay the first result.
void showView().then(startParity);
