// The peer: OpenSSL's Ed25519, with one key object and one context for all its verifications.
#pragma once

#include <openssl/evp.h>

#include <cstring>
#include <memory>
#include <stdexcept>
#include <vector>

namespace bench {

constexpr size_t messageBytes = 32;

class Ed25519 {
 public:
  explicit Ed25519(size_t count) : samples_(count) {
    const uint8_t seed[32] = {1};
    key_.reset(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed, sizeof seed));
    for (size_t number = 0; number < count; ++number) {
      Sample& sample = samples_[number];
      std::memcpy(sample.message, &number, sizeof number);
      size_t size = sizeof sample.signature;
      const Context signing(EVP_MD_CTX_new(), EVP_MD_CTX_free);
      require(EVP_DigestSignInit(signing.get(), nullptr, nullptr, nullptr, key_.get()));
      require(EVP_DigestSign(signing.get(), sample.signature, &size, sample.message, messageBytes));
    }
    begin();
  }

  size_t count() const { return samples_.size(); }

  void verifyAll() {
    for (const Sample& sample : samples_) {
      if (verify(sample) == 1) continue;
      // A release that refuses a used context must have it set up again.
      begin();
      require(verify(sample));
    }
  }

 private:
  using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

  struct Sample {
    uint8_t message[messageBytes];
    uint8_t signature[64];
  };

  static void require(int result) {
    if (result != 1) throw std::runtime_error("OpenSSL's Ed25519 failed");
  }

  void begin() {
    require(EVP_DigestVerifyInit(context_.get(), nullptr, nullptr, nullptr, key_.get()));
  }

  int verify(const Sample& sample) {
    return EVP_DigestVerify(context_.get(), sample.signature, sizeof sample.signature,
                            sample.message, messageBytes);
  }

  std::vector<Sample> samples_;
  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key_{nullptr, EVP_PKEY_free};
  Context context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace bench
