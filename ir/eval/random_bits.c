// The stream that `prng_bits` draws from: Threefry-2x32 with 20 rounds (Salmon et al., 2011).
#include "ir/eval/tile_ops.h"

enum { THREEFRY_ROUNDS = 20, THREEFRY_PARITY = 0x1BD11BDA };

uint32_t random_bits_at(const uint32_t key[2], uint64_t n) {
  static const int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  const uint32_t keys[3] = {key[0], key[1], key[0] ^ key[1] ^ THREEFRY_PARITY};
  uint32_t x0 = (uint32_t)(n >> 32) + keys[0], x1 = (uint32_t)n + keys[1];
  for (uint32_t round = 0; round < THREEFRY_ROUNDS; round++) {
    int by = rotations[round % 8];
    x0 += x1;
    x1 = (x1 << by | x1 >> (32 - by)) ^ x0;
    if (round % 4 < 3) continue;
    uint32_t injection = round / 4 + 1;
    x0 += keys[injection % 3];
    x1 += keys[(injection + 1) % 3] + injection;
  }
  return x0 ^ x1;
}
