// Compiled once per instruction set. It uses no inline library function, of which the linker could keep a wide copy.
#include "sweeps.hpp"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

namespace osmo {
namespace {

#if defined(__AVX512F__)
constexpr int32_t kLanes = 8;
#elif defined(__AVX2__)
constexpr int32_t kLanes = 4;
#else
constexpr int32_t kLanes = 2;
#endif

using Vector = double __attribute__((vector_size(kLanes * sizeof(double))));
constexpr double kInf = __builtin_inf();
constexpr double kLaneNumbers[kLeastSweep] = {0, 1, 2, 3, 4, 5, 6, 7};

Vector all(double value) { return value - Vector{}; }
Vector lesser(Vector a, Vector b) { return a < b ? a : b; }
Vector greater(Vector a, Vector b) { return a > b ? a : b; }

Vector load(const double* from) {
  Vector v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

void store(double* to, Vector v) { __builtin_memcpy(to, &v, sizeof v); }

// least_of gives every lane the least value. not_at_least gives a bit for each lane where !(a >= b).
#if defined(__AVX512F__)
Vector least_of(Vector v) {
  v = lesser(v, Vector{v[4], v[5], v[6], v[7], v[0], v[1], v[2], v[3]});
  v = lesser(v, Vector{v[2], v[3], v[0], v[1], v[6], v[7], v[4], v[5]});
  return lesser(v, Vector{v[1], v[0], v[3], v[2], v[5], v[4], v[7], v[6]});
}
uint64_t not_at_least(Vector a, Vector b) { return _mm512_cmp_pd_mask(a, b, _CMP_NGE_UQ); }
#elif defined(__AVX2__)
Vector least_of(Vector v) {
  v = lesser(v, _mm256_permute2f128_pd(v, v, 1));
  return lesser(v, _mm256_permute_pd(v, 5));
}
uint64_t not_at_least(Vector a, Vector b) { return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_NGE_UQ)); }
#else
Vector least_of(Vector v) { return lesser(v, Vector{v[1], v[0]}); }
uint64_t not_at_least(Vector a, Vector b) { return !(a[0] >= b[0]) + 2 * !(a[1] >= b[1]); }
#endif

// Call visit(j) for vectors that cover 0 .. n - 1. The last may overlap the one before, and is visited first:
// a load that straddles a recent store would stall.
template <class Visit>
void each_vector(int32_t n, Visit visit) {
  visit(n - kLanes);
  for (int64_t j = 0; j < n - kLanes; j += kLanes) visit(j);
}

// The least value that each lane has seen, and its rank.
struct Lanes {
  Vector value = all(kInf), rank = all(kInf);

  void offer(Vector new_value, Vector new_rank) {
    rank = new_value <= value ? lesser(new_value < value ? all(kInf) : rank, new_rank) : rank;
    value = lesser(value, new_value);
  }

  Least overall() const {
    const Vector least = least_of(value);
    return {least[0], least_of(value == least ? rank : all(kInf))[0]};
  }
};

Least relax(int32_t n, const double* cost, const double* price, double offset, double row, const double* rank,
            double* distance, double* via) {
  Lanes lanes;
  each_vector(n, [&](int64_t j) {
    const Vector through = load(cost + j) - load(price + j) + offset, before = load(distance + j);
    store(via + j, through < before ? all(row) : load(via + j));
    store(distance + j, lesser(through, before));
    lanes.offer(lesser(through, before), load(rank + j));
  });
  return lanes.overall();
}

Least two_least(int32_t n, const double* cost, const double* price, const double* rank, double* second) {
  Lanes lanes;
  Vector next = all(kInf);
  const auto offer = [&](int64_t j, Vector reduced) {
    next = lesser(next, greater(lanes.value, reduced));
    lanes.offer(reduced, load(rank + j));
  };
  int64_t j = 0;
  for (; j < n - kLanes; j += kLanes) offer(j, load(cost + j) - load(price + j));
  const int64_t last = n - kLanes;
  offer(last, load(kLaneNumbers) < all(j - last) ? all(kInf) : load(cost + last) - load(price + last));
  const Least least = lanes.overall();
  *second = least_of(lanes.rank == all(least.rank) ? next : lanes.value)[0];
  return least;
}

uint32_t list_allowed(int32_t n, const double* cost, double max_cost, uint32_t* listed) {
  constexpr int32_t kBlock = 64;
  uint32_t count = 0;
  for (int64_t first = 0; first < n; first += kBlock) {
    const int64_t width = n - first < kBlock ? n - first : kBlock;
    uint64_t mask = 0;
    if (width == kBlock) {
      for (int32_t k = 0; k < kBlock; k += kLanes) mask |= not_at_least(load(cost + first + k), all(max_cost)) << k;
    } else {
      int64_t k = 0;
      for (; k + kLanes <= width; k += kLanes) mask |= not_at_least(load(cost + first + k), all(max_cost)) << k;
      mask |= not_at_least(load(cost + n - kLanes), all(max_cost)) >> (kLanes - (width - k)) << k;
    }
    for (; mask != 0; mask &= mask - 1) listed[count++] = first + __builtin_ctzll(mask);
  }
  return count;
}

bool column_minima(int32_t n, const double* cost, double bound, double row, double* least, double* via) {
  uint64_t beyond = 0;
  each_vector(n, [&](int64_t j) {
    const Vector here = load(cost + j), before = load(least + j);
    beyond |= not_at_least(all(bound), greater(here, -here));
    store(via + j, here < before ? all(row) : load(via + j));
    store(least + j, lesser(here, before));
  });
  return beyond == 0;
}

}  // namespace

const Sweeps OSMO_SWEEPS = {relax, two_least, list_allowed, column_minima};

}  // namespace osmo
