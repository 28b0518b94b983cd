// MUM-HORS: the next step of the run, or the first of a run above every window so far
// (docs/formats.md, "MUM-HORS").
#pragma once

#include <algorithm>
#include <bitset>
#include <numeric>

#include "core/hors.h"
#include "core/key_verifier.h"
#include "core/mum_state.h"

namespace tinyhors::host {

template <class Suite>
class MumVerifier final : public KeyVerifier {
 public:
  MumVerifier(const KeySettings& settings, std::vector<KeyFile> files)
      : KeyVerifier(settings, std::move(files)), chooser_(settings.identity) {}

  Verdict check(const Frame& frame, std::optional<Fingerprint> accepted,
                const Arrival& /*arrival*/) override {
    if (frame.position.run >= settings_.limit) return {Outcome::pastTheKey};
    if (accepted) return {checkAtUsedPosition(frame, *accepted)};
    Bitmap fresh;
    const Bitmap* window = windowAt(frame.position, fresh);
    if (window == nullptr) return {whyOutOfStep(frame.position)};
    if (window->exhausted()) return {Outcome::pastTheKey};

    Bitmap::Keys keys;
    const Matches matches = matchAtDigest(keys, *window, frame);
    if (!matches.all()) {
      const Outcome outcome = whyUnmatched(keys);
      salvage(keys, matches, *window, frame);
      return {outcome};
    }
    state_.firstFreshRun = std::max(state_.firstFreshRun, window->firstFreshRow());
    state_.lastAccepted = *window;
    advance(*window, keys);
    return {Outcome::valid, fingerprintOf(frame)};
  }

  void noteDamaged(const Frame& frame) override {
    Bitmap fresh;
    const Bitmap* window = windowAt(frame.position, fresh);
    if (window == nullptr || window->exhausted()) return;
    Bitmap::Keys keys;
    const Matches matches = matchAtDigest(keys, *window, frame);
    salvage(keys, matches, *window, frame);
  }

  Buffer state() const override { return state_.save(); }
  void restore(Bytes state) override { state_ = MumState::load(state, settings_.limit); }

 private:
  using Matches = std::bitset<Suite::k>;

  // An old frame cannot be verified again, so this covers all of its bytes.
  static Fingerprint fingerprintOf(const Frame& frame) {
    uint8_t digest[digestBytes];
    Sha256 hash;
    hash.begin();
    hash.update(frame.record.data, frame.record.size);
    hash.finish(digest);
    return load64(digest);
  }

  // Null for a position that may not be accepted now.
  const Bitmap* windowAt(const Position& position, Bitmap& fresh) const {
    if (state_.next && state_.next->position() == position) return &*state_.next;
    if (position.step != 0 || position.run < state_.firstFreshRun) return nullptr;
    fresh.restart(position.run, settings_.limit);
    return &fresh;
  }

  Outcome whyOutOfStep(const Position& position) const {
    const bool sameRun = state_.next && state_.next->position().run == position.run;
    const bool ahead = sameRun ? position.step > state_.next->position().step
                               : position.run >= state_.firstFreshRun;
    return ahead ? Outcome::stepAhead : Outcome::stepBehind;
  }

  // Two old windows are known: the last one, and the first of any run.
  Outcome checkAtUsedPosition(const Frame& frame, Fingerprint accepted) const {
    if (fingerprintOf(frame) == accepted) return Outcome::duplicate;
    Bitmap window;
    if (state_.lastAccepted && state_.lastAccepted->position() == frame.position) {
      window = *state_.lastAccepted;
    } else if (frame.position.step == 0) {
      window.restart(frame.position.run, settings_.limit);
    } else {
      return Outcome::stepBehind;
    }
    if (window.exhausted()) return Outcome::stepBehind;
    Bitmap::Keys keys;
    return matchAtDigest(keys, window, frame).all() ? Outcome::reused : whyUnmatched(keys);
  }

  Matches matchAtDigest(Bitmap::Keys& keys, const Bitmap& window, const Frame& frame) const {
    chooser_.choose(keys.columns, frame.signature, frame.message);
    window.lookUp(keys, keys.columns);
    return match(keys, frame.signature + Suite::secretsOffset);
  }

  Matches match(const Bitmap::Keys& keys, const uint8_t* secrets) const {
    const uint8_t* published[Suite::k] = {};
    OneWayBatch<Suite, Suite::k> batch;
    for (size_t group = 0, done = 0; group < keys.groupCount; ++group) {
      const auto [row, count] = keys.groups[group];
      const Unit unit = findNumbered(files_, row);
      if (!unit || !unit.usable()) return {};
      batch.place(settings_.identity, row, keys.columns + done, count);
      for (const size_t end = done + count; done < end; ++done) {
        published[done] = unit.bytes + Suite::n * keys.columns[done];
        prefetch(published[done]);
      }
    }
    const uint8_t* values = batch.evaluate(secrets);
    Matches matches;
    for (size_t i = 0; i < Suite::k; ++i) {
      matches[i] = published[i] != nullptr &&
                   std::memcmp(values + Suite::n * i, published[i], Suite::n) == 0;
    }
    return matches;
  }

  Outcome whyUnmatched(const Bitmap::Keys& keys) const {
    for (size_t group = 0; group < keys.groupCount; ++group) {
      const Unit unit = findNumbered(files_, keys.groups[group].row);
      if (!unit) return Outcome::noPublicValues;
      if (!unit.intact()) return Outcome::keyFileDamaged;
    }
    return Outcome::invalid;
  }

  void advance(const Bitmap& window, const Bitmap::Keys& keys) {
    if (!state_.next || &window != &*state_.next) state_.next = window;
    state_.next->spend(keys);
  }

  // Open loop's second chance. Either the message survived, or all the secrets did.
  void salvage(Bitmap::Keys& keys, const Matches& matches, const Bitmap& window,
               const Frame& frame) {
    if (settings_.restartEvery == 0) return;
    if (matches.count() > Suite::k / 2 || findInWindow(keys, window, frame)) advance(window, keys);
  }

  // The secrets ascend, so each is looked for from where the last was found, k places at a time.
  bool findInWindow(Bitmap::Keys& keys, const Bitmap& window, const Frame& frame) const {
    uint16_t indices[Suite::k];
    size_t from = 0;
    for (size_t found = 0; found < Suite::k;) {
      if (from == Suite::t) return false;
      uint8_t copies[Suite::k][Suite::n];
      for (auto& copy : copies)
        std::memcpy(copy, frame.signature + Suite::secretsOffset + Suite::n * found, Suite::n);
      const size_t first = std::min<size_t>(from, Suite::t - Suite::k);
      std::iota(keys.columns, keys.columns + Suite::k, first);
      window.lookUp(keys, keys.columns);
      const Matches matches = match(keys, copies[0]);
      while (from < first + Suite::k && !matches[from - first]) ++from;
      if (from < first + Suite::k) indices[found++] = from++;
    }
    window.lookUp(keys, indices);
    return true;
  }

  IndexChooser<Suite> chooser_;
  MumState state_;
};

}  // namespace tinyhors::host
