// Written by tools/fit/fit.py. Coefficients run from the constant term up.
// Each error is the fit's share of the result's relative error, before rounding.
#ifndef ISB_CORE_PRECISE_COEFFICIENTS_H_
#define ISB_CORE_PRECISE_COEFFICIENTS_H_
// clang-format off

// r coth(r/2) = 2 + z P(z), z = r^2. Error 2^-28.7.
static const float EXP32_P[] = {
    0x1.55551ep-3F, -0x1.6aa318p-9F};

// r coth(r ln(2)/2) = P(r^2). Error 2^-26.2.
static const float EXP2_32_P[] = {
    0x1.715476p+1F, 0x1.d93124p-4F, -0x1.e55ap-11F};

// r coth(r ln(2)/2) = P(r^2). Error 2^-39.5.
static const double EXP2_64_P[] = {
    0x1.71547652ba4bp+1, 0x1.d9303fc86401fp-4, -0x1.e4ff442d255efp-11, 0x1.60f518f23e7ep-17};

// 2 atanh s = 2s + s z P(z), z = s^2. Error 2^-30.2.
static const float LOG32_P[] = {
    0x1.55557ap-1F, 0x1.995ed6p-2F, 0x1.31e08p-2F};

// 2 atanh s = s P(s^2). Error 2^-45.1.
static const double LOG64_P[] = {
    0x1.fffffffffff1p+0, 0x1.5555555672ddap-1, 0x1.99999628a91afp-2, 0x1.2494395f18363p-2,
    0x1.c6208d3cc546dp-3, 0x1.91980defbd55ap-3};

// 2 atanh(t/2) = t + t^3 P(t^2). Error 2^-27.7.
static const float SOFTPLUS32_P[] = {
    0x1.555502p-4F, 0x1.99d1cap-7F, 0x1.1ec07p-9F, 0x1.1ec904p-11F};

// 2 atanh(t/2) = t P(t^2). Error 2^-43.8.
static const double SOFTPLUS64_P[] = {
    0x1.ffffffffffdb4p-1, 0x1.555555569d445p-4, 0x1.999997ba27cc8p-7, 0x1.2492ce4f8f98ap-9,
    0x1.c6f846402b3cp-12, 0x1.7702b141eaf02p-14, 0x1.200856fe10442p-16, 0x1.9b58fd6a6d6e8p-18};

// sin r = r + r^3 P(r^2). Error 2^-27.2.
static const float SIN32_P[] = {
    -0x1.55554cp-3F, 0x1.110ed4p-7F, -0x1.9f705cp-13F, 0x1.5dbedp-19F};

// sin(2 pi t) = t P(t^2). Error 2^-43.9.
static const double SIN64_P[] = {
    0x1.921fb54442b5fp+2, -0x1.4abbce6247ec4p+5, 0x1.466bc66dc7d68p+6, -0x1.32d2c96c60824p+6,
    0x1.5076fe9f3fdbep+5, -0x1.e297cfcc3352fp+3, 0x1.d4ec68d773889p+1};

// r cot r = 1 + z P(z), z = r^2. Error 2^-27.3.
static const float COT32_P[] = {
    -0x1.555542p-2F, -0x1.6c28cep-6F, -0x1.12c558p-9F, -0x1.042f22p-12F};

// asin t = t + t^3 P(t^2). Error 2^-27.6.
static const float ASIN32_P[] = {
    0x1.5555c8p-3F, 0x1.330206p-4F, 0x1.747b72p-5F, 0x1.8c415ap-6F, 0x1.5959aap-5F};

// asin t = t P(t^2) / Q(t^2). Error 2^-45.7.
static const double ASIN64_P[] = {
    -0x1.07373c89ae652p+3, 0x1.960811428ffe7p+3, -0x1.59911abb6ef36p+2, 0x1.ff9a2c96fb875p-2,
    0x1.46fb6eb024d4ap-7};
static const double ASIN64_Q[] = {
    -0x1.07373c89ae6a4p+3, 0x1.c1e69b598b7c6p+3, -0x1.c80d2796bd28p+2, 0x1p+0};

// atan t = t + t^3 P(t^2) / Q(t^2). Error 2^-24.9.
static const float ATAN32_P[] = {
    -0x1.352b9ep+0F, -0x1.596142p-1F, -0x1.5ab6b4p-7F};
static const float ATAN32_Q[] = {
    0x1.cfc22p+1F, 0x1.0c9e5ap+2F, 0x1p+0F};

// atan t = t P(t^2) / Q(t^2). Error 2^-43.7.
static const double ATAN64_P[] = {
    0x1.cecd38ac6cf1cp+10, 0x1.a4bc000c92f3dp+11, 0x1.e5415c53ab24dp+10, 0x1.81f176f7f22ebp+8,
    0x1.2a1ee35ed0ce5p+4};
static const double ATAN64_Q[] = {
    0x1.cecd38ac6d163p+10, 0x1.f1de34293ba07p+11, 0x1.6a4db15d296cap+11, 0x1.99fa41d6978a5p+9,
    0x1.2e459e876253p+6, 0x1p+0};

// erf x = u / sqrt(1 + u^2), u = x + x P(x^2). Error 2^-24.6.
static const float ERF32_P[] = {
    0x1.06ebaep-3F, 0x1.5e6edap-2F, 0x1.49a588p-4F, 0x1.9c8d8ap-7F, 0x1.7eb4e2p-10F,
    0x1.880826p-14F, 0x1.a502fp-16F, -0x1.aaabbep-20F, 0x1.d58b2p-23F};

// erf x = x P(x^2) / Q(x^2). Error 2^-42.5.
static const double ERF64_P[] = {
    -0x1.57c678c84279p+30, -0x1.bcd02a1a7a893p+27, -0x1.11d860a54625p+26, -0x1.4b4fa53b3ccc7p+22,
    -0x1.352370563691ap+19, -0x1.6aa4f6f67ad4p+14, -0x1.1c34522b81e6fp+10, -0x1.5dd425bfd8c3cp-3,
    0x1.ed8651e9ba5cdp-5};
static const double ERF64_Q[] = {
    -0x1.30a9b4762e9b3p+30, -0x1.2da8f2a59eabbp+29, -0x1.17d3d39aecfa8p+27,
    -0x1.3e8c1153cf148p+24, -0x1.e7291190cd935p+20, -0x1.fd6f502e19c7fp+16,
    -0x1.58e352be17588p+12, -0x1.d7241c7f7ddadp+6, 0x1p+0};

// erfc a = exp(a P(a) / Q(a) - a^2) / (1 + 2a). Error 2^-25.7.
static const float ERFC32_P[] = {
    0x1.7fa5c4p+1F, 0x1.4ef07ep+2F, 0x1.9d40ap+1F, 0x1.13f6a6p+0F, 0x1.eeaaecp-4F};
static const float ERFC32_Q[] = {
    0x1.b827cp+1F, 0x1.8ebe0ap+3F, 0x1.0fd8cp+4F, 0x1.85327cp+3F, 0x1.32050cp+2F, 0x1p+0F};

// erfc a = exp(-a^2) P(a) / Q(a). Error 2^-41.3.
static const double ERFC64_P[] = {
    0x1.db1a2dcdc2c07p+7, 0x1.7523b325183p+8, 0x1.21a13d44c3294p+8, 0x1.0e57a522d2e34p+7,
    0x1.3c6aa1fce8ce3p+5, 0x1.b877b151df7d8p+2, 0x1.20dd8ed950576p-1, -0x1.a2c0427130cc9p-27};
static const double ERFC64_Q[] = {
    0x1.db1a2dcdc1fbep+7, 0x1.4097f6259c3cep+9, 0x1.83ca5dcf66ff9p+9, 0x1.11ea7c319ea5cp+9,
    0x1.eb628903f1a97p+7, 0x1.1a6a001338033p+6, 0x1.865affc22b78cp+3, 0x1p+0};

// erfinv x = x sqrt(pi/4 + w P(w) / Q(w)), w = -log(1 - x^2). Error 2^-26.9.
static const float ERFINV32_P[] = {
    0x1.5df53cp+14F, 0x1.92d35cp+12F, 0x1.50cc8cp+10F, 0x1.5a8846p+7F, 0x1.e54dcp+3F,
    0x1.ffe77ap-1F};
static const float ERFINV32_Q[] = {
    0x1.a97f86p+15F, 0x1.6c8276p+12F, 0x1.01ab6cp+11F, 0x1.753284p+7F, 0x1.2642bap+4F, 0x1p+0F};

// erfinv x = x sqrt(P(w) / Q(w)), w = -log(1 - x^2). Error 2^-42.3.
static const double ERFINV64_P[] = {
    0x1.2fc44522d5194p+40, 0x1.b574697ecc59ap+39, 0x1.25952a0ede375p+38, 0x1.e73e5b6f56124p+35,
    0x1.1617eac85f0ddp+33, 0x1.c9f7da3ca30b1p+29, 0x1.14d10a9296f24p+26, 0x1.e5040b99c3221p+21,
    0x1.1943e40adc27p+17, 0x1.84cfe3c579ad3p+8};
static const double ERFINV64_Q[] = {
    0x1.82c48b3738527p+40, 0x1.2fecc348809e4p+38, 0x1.113c406c0e5e4p+36, 0x1.53fe113ca8aefp+33,
    0x1.c5ac3f1ce008ep+29, 0x1.467de3ac76a8p+26, 0x1.e1106589d127dp+21, 0x1.2dbff0fde9bbdp+17,
    0x1.eeaffa10e7d7cp+7, 0x1p+0};

// Phi(x) = 1 / (1 + 2^(x P(x^2))). Error 2^-24.6.
static const float GELU32_P[] = {
    -0x1.26aecap+1F, -0x1.ad67eep-4F, 0x1.8a93ecp-14F, 0x1.4ee3ccp-13F, -0x1.8122cep-17F,
    0x1.9e5c56p-22F, -0x1.667b62p-28F};

// ln 2, to multiply by an 8-bit integer.
static const float LN2_PIECES[] = {
    0x1.62e4p-1F, 0x1.7f7d1cp-20F};

// pi, to multiply by a 12-bit integer.
static const float PI_PIECES[] = {
    0x1.922p+1F, -0x1.2aep-17F, -0x1.deap-30F, 0x1.184698p-43F};

// 1 / (2 pi), to multiply by any float.
static const double TURN_PIECES[] = {
    0x1.45f306cp-3, 0x1.c9c882ap-31, 0x1.4fe13aap-61, 0x1.e8fa9a6p-89, 0x1.dc0db62p-118,
    0x1.2b32788p-147, 0x1.c820ff28b1d5ep-177};

// clang-format on
#endif  // ISB_CORE_PRECISE_COEFFICIENTS_H_
