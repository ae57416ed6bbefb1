import { prefixError } from '../errors';
import type { Image } from '../worker/images';
import { h } from './dom';
import type { Status } from './status';

const MAX_SIDE = 640;

/** The controller of the active or starting camera. There is at most one. */
let current: AbortController | undefined;

export function stopCamera(): void {
  current?.abort();
  current = undefined;
}

async function openVideo(facingMode: string, signal: AbortSignal): Promise<HTMLVideoElement> {
  if (!navigator.mediaDevices) throw new Error('it needs a page on HTTPS or localhost');
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode } });
  const release = () => stream.getTracks().forEach((track) => track.stop());
  // The visitor may have left the view while the browser asked for permission.
  if (signal.aborted) release();
  signal.throwIfAborted();
  signal.addEventListener('abort', release);
  const video = h('video', { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  return video;
}

function createFrameGrabber(video: HTMLVideoElement): () => Image {
  const canvas = new OffscreenCanvas(1, 1);
  const context = canvas.getContext('2d', { willReadFrequently: true })!;
  return () => {
    const scale = Math.min(1, MAX_SIDE / Math.max(video.videoWidth, video.videoHeight));
    const width = (canvas.width = Math.round(scale * video.videoWidth));
    const height = (canvas.height = Math.round(scale * video.videoHeight));
    context.drawImage(video, 0, 0, width, height);
    const shown = context.getImageData(0, 0, width, height);
    return { name: 'camera', pixels: { data: shown.data, width, height, channels: 4 }, shown };
  };
}

/** Makes a button start and stop the camera. Each frame goes to `onFrame` as a task of `status`. */
export function bindCameraButton(
  button: HTMLElement,
  facingMode: 'user' | 'environment',
  status: Status,
  onFrame: (frame: Image) => Promise<unknown>,
): void {
  async function captureFrames(controller: AbortController): Promise<void> {
    const { signal } = controller;
    try {
      const grab = createFrameGrabber(await openVideo(facingMode, signal));
      const step = async () => (signal.aborted ? undefined : onFrame(grab()));
      while (!signal.aborted && (await status.run(step, { quiet: true }))) {
        await new Promise(requestAnimationFrame);
      }
    } catch (error) {
      if (!signal.aborted) status.fail(prefixError('The camera could not be started', error));
    }
    if (current === controller) stopCamera();
  }

  button.onclick = () => {
    if (current) return stopCamera();
    current = new AbortController();
    button.textContent = 'Stop the camera';
    current.signal.addEventListener('abort', () => (button.textContent = 'Use the camera'));
    void captureFrames(current);
  };
}
