// TVPD-HORS: R against its commitment, then every secret against the masked filter.
#pragma once

#include "core/counter_verifier.h"
#include "core/hors.h"

namespace tinyhors::host {

template <class Suite>
class TvpdVerifier final : public CounterVerifier {
 public:
  TvpdVerifier(const KeySettings& settings, std::vector<KeyFile> files)
      : CounterVerifier(settings, std::move(files)), chooser_(settings.identity) {}

 private:
  static constexpr size_t probes = Suite::k * Suite::partitions;
  static constexpr size_t cacheLineBytes = 64;
  // The probes reach nearly every cache line of a filter this small, so all are fetched at once.
  static constexpr bool fetchWhole = Suite::firstPrime / 8 / cacheLineBytes < Suite::k / 2;

  Verdict checkSignature(const Frame& frame) const override {
    const uint32_t counter = frame.position.run;
    const Unit unit = findNumbered(files_, counter);
    if (!unit) return {Outcome::noPublicValues};
    const size_t fetched = fetchWhole ? layout_.publishedBytes() : 1;
    for (size_t offset = 0; offset < fetched; offset += cacheLineBytes)
      prefetch(unit.bytes + offset);

    const uint8_t* randomizer = frame.signature + Suite::randomizerOffset;
    uint8_t commitment[commitmentBytes];
    commitTo(commitment, randomizer, frame.identity, counter);

    uint16_t indices[Suite::k];
    const Fingerprint fingerprint = chooser_.choose(indices, frame.signature, frame.message);
    OneWayBatch<Suite, Suite::k> batch;
    batch.place(frame.identity, counter, indices, Suite::k);
    const uint8_t* hashes = batch.evaluate(frame.signature + Suite::secretsOffset, randomizer);

    if (std::memcmp(commitment, unit.bytes, commitmentBytes) != 0 ||
        !holdsAll(unit.bytes + commitmentBytes, hashes, frame)) {
      return failedAgainst(unit);
    }
    return {Outcome::valid, fingerprint};
  }

  // Computes the mask only for the blocks that are probed.
  bool holdsAll(const uint8_t* masked, const uint8_t* hashes, const Frame& frame) const {
    const Identity key = frame.identity;
    const uint32_t counter = frame.position.run;
    uint32_t bits[probes];
    alignas(32) uint8_t masks[probes][16];
    for (size_t partition = 0, probe = 0; partition < Suite::partitions; ++partition) {
      for (size_t i = 0; i < Suite::k; ++i, ++probe) {
        const uint32_t bit = layout_.bitOf(hashes + filterHashBytes * i, partition);
        if (!fetchWhole) prefetch(masked + bit / 8);
        bits[probe] = bit;
        makeMaskLabel(masks[probe], key, counter, bit / maskBlockBits);
      }
    }
    Aes128 aes;
    aes128Expand(aes, frame.signature + Suite::randomizerOffset);
    aesKernels().encryptBlocks(masks[0], aes, probes);

    unsigned all = 1;
    for (size_t probe = 0; probe < probes; ++probe) {
      const uint32_t byte = bits[probe] / 8;
      all &= (masked[byte] ^ masks[probe][byte % 16]) >> bits[probe] % 8;
    }
    return all != 0;
  }

  const FilterLayout<Suite::partitions>& layout_ = filterOf<Suite>();
  IndexChooser<Suite> chooser_;
};

}  // namespace tinyhors::host
