// What a suite needs from Node or from a page.
import type { Results } from './benchmark.js';

export interface Host {
  rounds: number;
  /** A file that native/prepare.py or the build made. */
  read(name: string): Promise<Uint8Array<ArrayBuffer>>;
  /** Where an installed package's file is, as a path or a URL. */
  locate(packageFile: string): string;
}

export type Suite = (host: Host) => Promise<Results>;
