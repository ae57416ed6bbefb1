// float16 conversions for the backends that have no instructions for them. Widening never has a
// subnormal float32 operand, which x86 would process slowly.
#ifndef ISB_CORE_KERNELS_SIMD_F16_EMULATION_H_
#define ISB_CORE_KERNELS_SIMD_F16_EMULATION_H_

// float32 has this many more fraction bits than float16.
enum { EXTRA_FRACTION_BITS = 13 };

// Each lane of `bits` is a sign-extended float16.
ISB_INLINE vf32 vf32_from_f16_bits(vi32 bits) {
  const vf32 shifted = vf32_from_bits(vi32_shift_left(bits, EXTRA_FRACTION_BITS));
  // Setting the top 3 exponent bits maps the exponent 31 to 255, so infinity and NaN survive.
  const vf32 normal =
      vf32_mul(vf32_abs(vf32_or(shifted, vf32_splat_bits(0x70000000))), vf32_splat(0x1p-112F));
  // A subnormal x was read with an implicit bit, as 2^-15 + x / 2. Correcting for that lowers the
  // values below 2^-14, and no others.
  const vf32 subnormal = vf32_sub(vf32_add(normal, normal), vf32_splat(0x1p-14F));
  return vf32_or(vf32_sign_bit(shifted), vf32_min(subnormal, normal));
}

// Returns lanes in [0, 65535].
ISB_INLINE vi32 vf32_to_f16_bits(vf32 a) {
  const vf32 min_normal = vf32_splat(0x1p-14F);
  // 2^16 has the encoding of infinity. vf32_min also replaces NaN with it.
  const vf32 magnitude = vf32_min(vf32_abs(a), vf32_splat(0x1p16F));
  const vf32 power = vf32_max(vf32_and(magnitude, vf32_splat_bits(0x7F800000)), min_normal);
  // Adding `shift` rounds to the spacing of float16 at `power`, and leaves the significand in the
  // low bits. Its implicit bit, or a carry, then increments the exponent.
  const vf32 shift = vf32_mul(power, vf32_splat(1 << EXTRA_FRACTION_BITS));
  const vi32 significand = vi32_sub(vf32_bits(vf32_add(magnitude, shift)), vf32_bits(shift));
  const vi32 exponent =
      vi32_shift_right(vi32_sub(vf32_bits(power), vf32_bits(min_normal)), EXTRA_FRACTION_BITS);
  const vi32 sign = vi32_shift_right_unsigned(vf32_bits(vf32_sign_bit(a)), 16);
  const vi32 quiet_bit = vf32_bits(vf32_keep(vf32_is_nan(a), vf32_splat_bits(0x0200)));
  return vi32_or(vi32_add(exponent, significand), vi32_or(sign, quiet_bit));
}

#endif  // ISB_CORE_KERNELS_SIMD_F16_EMULATION_H_
