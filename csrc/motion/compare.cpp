// All helpers are static: a shared copy could be one with instructions that this CPU lacks.
#include "compare.hpp"

namespace osmo {
namespace {

constexpr float kLeastLevels = 16, kNoiseFactor = 8;  // a pixel differs by this much, and by its own noise
constexpr float kShade = 0.15f, kGlow = 0.1f;         // the share of its brightness that it may lose or gain for free
constexpr float kDarkness = 20;                       // added under a colour's ratios: dark pixels' colours are noise
constexpr float kFollowS = 4, kNoiseShare = 0.25f;    // how soon the background follows, and its noise less soon
constexpr float kRestLevels = 12;

inline float lesser(float a, float b) { return a < b ? a : b; }
inline float greater(float a, float b) { return a > b ? a : b; }
inline float squared(float a) { return a * a; }

}  // namespace

void OSMO_COMPARE(int32_t count, const uint8_t* picture, const float* gain, float dt_s, Planes p, uint8_t* differs) {
  const float rate = lesser(dt_s / kFollowS, 1), gain_b = gain[0], gain_g = gain[1], gain_r = gain[2];
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (int32_t k = 0; k < count; ++k) {
    const float b = picture[3 * k], g = picture[3 * k + 1], r = picture[3 * k + 2];
    const float blue = p.blue[k] * gain_b, green = p.green[k] * gain_g, red = p.red[k] * gain_r;
    const float due_b = lesser(blue, 255), due_g = lesser(green, 255), due_r = lesser(red, 255);
    const float light = (b + g + r) * (1.f / 3), due = (due_b + due_g + due_r) * (1.f / 3);
    const float ratio = (light + kDarkness) / (due + kDarkness), base = kDarkness * (1 - ratio);
    const float tint = squared(b + base - ratio * due_b) + squared(g + base - ratio * due_g) + squared(r + base - ratio * due_r);
    const float error = tint + squared(greater(greater(light - (1 + kGlow) * due, (1 - kShade) * due - light), 0));
    const bool unlike = error > squared(kLeastLevels) + kNoiseFactor * p.noise[k];
    const float pull = unlike ? 0 : rate;
    p.blue[k] = blue + pull * (b - due_b), p.green[k] = green + pull * (g - due_g), p.red[k] = red + pull * (r - due_r);
    // A flawless picture would let the noise sink into denormal numbers, which are slow.
    p.noise[k] += kNoiseShare * pull * (error + 1e-3f - p.noise[k]);
    const bool rests = unlike & (squared(light - p.resting[k]) < squared(kRestLevels));
    p.resting[k] = rests ? p.resting[k] : light;
    p.still_s[k] = rests ? p.still_s[k] + dt_s : 0;
    differs[k] = unlike;
  }
}

}  // namespace osmo
