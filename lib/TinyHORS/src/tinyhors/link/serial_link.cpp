#include "tinyhors/link/serial_link.h"

#if defined(TINYHORS_HAS_ARDUINO)

#include <string.h>

namespace tinyhors {
namespace {

// Where receipts are optional, a frame gets a few more tries while a verifier is listening.
constexpr uint8_t optionalResends = 3;

}  // namespace

Status BasicLink::begin() {
  const Status result = startSigner();
  lastPollMs_ = milliseconds_();
  sendHello();
  return result;
}

TINYHORS_OUTLINE Status BasicLink::startSigner() {
  heardVerifier_ = false;
  resendsLeft_ = 0;
  offered_.identity.code = 0;
  return driver_.begin(signer_);
}

TINYHORS_OUTLINE Status BasicLink::status() {
  const Status result = driver_.status(signer_);
  if (!result) return result;
  const Needs needs = driver_.needs(signer_);
  if (needs == Needs::time) return Status::noTimeYet;
  // Otherwise each boot with no verifier would cost the key a restart.
  if (needs == Needs::confirmation && !heardVerifier_) return Status::awaitingVerifier;
  return result;
}

void BasicLink::poll() {
  const uint32_t previousPollMs = lastPollMs_;
  lastPollMs_ = milliseconds_();
  // Only what is here now, so that a flood cannot hold the sketch up.
  for (int waiting = port_.available(); waiting > 0; --waiting) {
    const uint8_t length = reader_.feed(port_.read());
    if (length == 0) continue;
    handle(reader_.record(), length, milliseconds_() - previousPollMs);
    reader_.wipeRecord();
  }
  if (milliseconds_() - lastSentMs_ >= retryIntervalMs_) retry();
}

void BasicLink::handle(const uint8_t* record, uint8_t length, uint32_t ageMs) {
  const uint8_t type = record[0];
  if (type == receiptType) takeReceipt(record, length, ageMs);
  if (type == queryType) sendHello();
  if (type != settingsType && type != seedType) return;

  const Status result =
      type == settingsType ? takeSettings(record, length) : takeSeed(record, length);
  const ReplyRecord reply = {replyType, type, result.code()};
  send(&reply, sizeof reply);
  if (result && type == seedType) sendHello();
}

void BasicLink::takeReceipt(const uint8_t* record, uint8_t length, uint32_t ageMs) {
  if (!driver_.hear(signer_, record, length, ageMs)) return;
  heardVerifier_ = true;
  if (acknowledges(record, framePosition_)) resendsLeft_ = 0;
}

Status BasicLink::takeSettings(const uint8_t* record, uint8_t length) {
  offered_.identity.code = 0;
  HelloRecord state;
  driver_.describe(signer_, state);
  const Status held = static_cast<Status::Code>(state.status);
  if (held || held == Status::noKeysLeft) return Status::alreadyProvisioned;
  if (held != Status::notProvisioned) return held;

  if (length != sizeof(SettingsRecord)) return Status::badKeySettings;
  const SettingsRecord& request = *reinterpret_cast<const SettingsRecord*>(record);
  if (!driver_.suits(request.settings)) return Status::badKeySettings;
  // The new id becomes the challenge, so it must differ, or this request would stay good.
  if (memcmp(request.challenge, state.id, idBytes) != 0 ||
      memcmp(request.settings.identity.id, state.id, idBytes) == 0) {
    return Status::staleProvisioning;
  }
  offered_ = request.settings;
  return Status::ok;
}

Status BasicLink::takeSeed(const uint8_t* record, uint8_t length) {
  constexpr uint8_t seedOffset = offsetof(SeedRecord, seed);
  const SeedRecord& request = *reinterpret_cast<const SeedRecord*>(record);
  if (offered_.identity.code == 0 || length < seedOffset ||
      memcmp(request.idStart, offered_.identity.id, sizeof request.idStart) != 0) {
    return Status::staleProvisioning;
  }
  const Status stored = driver_.provision(signer_, offered_, request.seed, length - seedOffset);
  const Status begun = startSigner();
  if (!stored) return stored;
  return begun;
}

// Whether the signer cannot go on until the verifier has the frame in message_.
bool BasicLink::mustResend() {
  return resendsLeft_ != 0 && driver_.status(signer_) == Status::awaitingReceipt &&
         driver_.holds(signer_, framePosition_);
}

void BasicLink::retry() {
  const Needs needs = driver_.needs(signer_);
  if (needs == Needs::confirmation) {
    if (mustResend()) return sendFrame();
    const Status state = status();
    if (state == Status::awaitingVerifier || state == Status::awaitingReceipt) sendHello();
  } else if (resendsLeft_ != 0 && heardVerifier_ && driver_.holds(signer_, framePosition_)) {
    sendFrame();
    // The verifier seems gone. Its next receipt will say otherwise.
    if (--resendsLeft_ == 0) heardVerifier_ = false;
  } else if (needs != Needs::nothing) {
    sendHello();
  }
}

void BasicLink::beginMessage() {
  draft_ = mustResend() ? Status::noMessage : Status::ok;
  if (!draft_) return;
  resendsLeft_ = 0;
  length_ = 0;
}

size_t BasicLink::write(uint8_t value) {
  if (draft_ && length_ == capacity_) draft_ = Status::messageTooLong;
  if (!draft_) return 0;
  message_[length_++] = value;
  return 1;
}

TINYHORS_OUTLINE Status BasicLink::endMessage() {
  Status result = status();
  if (result) result = draft_;
  if (result) result = driver_.sign(signer_, framePosition_, message_, length_);
  if (!result) return result;
  draft_ = Status::noMessage;
  resendsLeft_ = heardVerifier_ ? optionalResends : 0;
  sendFrame();
  return result;
}

void BasicLink::sendHello() {
  HelloRecord hello;
  hello.type = helloType;
  hello.version = linkVersion;
  driver_.describe(signer_, hello);
  send(&hello, sizeof hello);
}

TINYHORS_OUTLINE void BasicLink::sendFrame() { send(nullptr, 0); }

void BasicLink::send(const void* record, uint8_t length) {
  if (beforeSending_ != nullptr) beforeSending_();
  LineWriter<Print> line(port_);
  if (record != nullptr) {
    line.add(record, length);
  } else {
    driver_.write(signer_, line, message_, length_);
  }
  // A line that the port would not take is a lost line, which the protocol allows for.
  line.finish();
  if (afterSending_ != nullptr) {
    port_.flush();
    afterSending_();
  }
  lastSentMs_ = milliseconds_();
}

}  // namespace tinyhors

#endif
