import { type NativeTarget, nativeTargets } from '../native';
import { h } from './dom';
import { createDigestBadge, formatHex } from './figures';

/** A tile for each native build that recorded the same run, showing whether its digest matches. */
export function compareWithNative(
  digest: number,
  getRecordedDigest: (target: NativeTarget) => string | undefined,
): HTMLElement[] {
  return nativeTargets.flatMap((target) => {
    const [nativeDigest, name] = [getRecordedDigest(target), target.backend.toUpperCase()];
    if (nativeDigest === undefined) return [];
    const same = nativeDigest === formatHex(digest);
    return h(
      'li',
      { className: same ? 'same' : 'different', title: target.origin },
      h('b', {}, same ? `✓ ${name}` : `✗ ${name} differs`),
      h('small', {}, target.place),
      createDigestBadge(parseInt(nativeDigest, 16)),
    );
  });
}
