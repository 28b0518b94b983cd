// All that the circuits may do to secret bytes. HElib implements it, and so do the tests.
#pragma once

#include <memory>
#include <stdexcept>

#include "circuit/grid.h"

namespace tinyhors::fhe {

struct CapacityExhausted : std::runtime_error {
  CapacityExhausted() : std::runtime_error("the ciphertext's noise capacity is exhausted") {}
};

class Slots {
 public:
  struct Secret {
    virtual ~Secret() = default;
  };
  struct Public {
    virtual ~Public() = default;
  };
  // An element of GF(2^8) in each slot. Operations return new values.
  using Value = std::shared_ptr<const Secret>;
  using Constant = std::shared_ptr<const Public>;

  virtual ~Slots() = default;

  virtual Grid grid() const = 0;
  virtual Constant constant(const Bytes& bytes) = 0;

  virtual Value add(const Value& left, const Value& right) = 0;
  virtual Value add(const Value& left, const Constant& right) = 0;
  // Both throw CapacityExhausted rather than return noise. `right` is brought down to the capacity
  // of `left` for good, which a second product with it then need not do.
  virtual Value multiply(const Value& left, const Value& right) = 0;
  virtual Value multiply(const Value& left, const Constant& right) = 0;

  // These three use next to no capacity.
  // Squares each slot `times` times, 1 to 4.
  virtual Value frobenius(const Value& value, int times) = 0;
  // Byte i of each lane becomes what byte (i + count) mod 16 was.
  virtual Value rotate(const Value& value, int count) = 0;
  virtual Value move(const Value& value, Shift shift) = 0;

  // Bootstraps a value whose slots all hold 0 or 1.
  virtual Value recryptBits(const Value& bits) = 0;
  // True if one more product would leave too little capacity for a recryption that is possible.
  virtual bool needsRecryption(const Value& bits) const = 0;

  // Adds to a sum that starts out null.
  void accumulate(Value& sum, const Value& term) { sum = sum ? add(sum, term) : term; }
};

using Value = Slots::Value;
using Constant = Slots::Constant;

}  // namespace tinyhors::fhe
