import { expose } from 'comlink';

import * as engine from './engine';

expose({ ...engine, ping: () => true });
