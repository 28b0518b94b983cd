// A signer's conversation with `tinyhors` over one Stream. docs/library.md is the manual.
#pragma once

#include "tinyhors/signer/arduino.h"

#if defined(TINYHORS_HAS_ARDUINO)

#include <stddef.h>
#include <stdint.h>

#include "tinyhors/link/line_reader.h"
#include "tinyhors/link/signer_driver.h"

namespace tinyhors {

// All of SerialLink but its buffer.
class BasicLink : public Print {
 public:
  using Hook = void (*)();

  BasicLink(const BasicLink&) = delete;
  BasicLink& operator=(const BasicLink&) = delete;

  // Begins the signer, and says hello.
  TINYHORS_MUST_CHECK Status begin();

  // Handles provisioning, receipts and resends. It never waits for the host.
  void poll();

  // Whether a message could be signed now, and if not, why.
  bool ready() { return static_cast<bool>(status()); }
  TINYHORS_MUST_CHECK Status status();

  // Starts an empty message, which print() and write() fill. It cannot while the last frame awaits
  // its receipt. endMessage() reports any trouble.
  void beginMessage();
  size_t write(uint8_t value) override;
  using Print::write;

  // Signs the message and sends it. If the link is not ready, the message stays for another try.
  TINYHORS_MUST_CHECK Status endMessage();

  // poll() reads the port. This handler gets the characters that are the sketch's own.
  void onInput(LineReader::TextHandler handler) { reader_.onText(handler); }

  // Called around each line, to turn an RS-485 driver on and off. `after` follows the last bit.
  void onSend(Hook before, Hook after) {
    beforeSending_ = before;
    afterSending_ = after;
  }

  // The pause before a frame or a hello is sent again; 1,000 unless set.
  void setRetryInterval(uint16_t milliseconds) { retryIntervalMs_ = milliseconds; }

 protected:
  BasicLink(Stream& port, const Driver& driver, void* signer, Milliseconds milliseconds,
            uint8_t* message, size_t capacity)
      : port_(port),
        driver_(driver),
        signer_(signer),
        milliseconds_(milliseconds),
        message_(message),
        capacity_(capacity) {}

 private:
  void handle(const uint8_t* record, uint8_t length, uint32_t ageMs);
  void takeReceipt(const uint8_t* record, uint8_t length, uint32_t ageMs);
  Status takeSettings(const uint8_t* record, uint8_t length);
  Status takeSeed(const uint8_t* record, uint8_t length);
  void retry();
  bool mustResend();
  Status startSigner();
  void sendHello();
  void sendFrame();
  // Sends the frame if `record` is null.
  void send(const void* record, uint8_t length);

  Stream& port_;
  const Driver& driver_;
  void* const signer_;
  const Milliseconds milliseconds_;
  uint8_t* const message_;
  const size_t capacity_;
  size_t length_ = 0;
  Status draft_ = Status::noMessage;  // ok while message_ holds a message that is being written
  uint8_t resendsLeft_ = 0;           // not 0 while message_ holds a frame with no receipt
  bool heardVerifier_ = false;
  uint16_t retryIntervalMs_ = 1000;
  uint32_t lastPollMs_ = 0;
  uint32_t lastSentMs_ = 0;
  Hook beforeSending_ = nullptr;
  Hook afterSending_ = nullptr;
  Position framePosition_ = {};
  KeySettings offered_ = {};  // waits for its seed; code 0 for none
  LineReader reader_;
};

// `MaxMessageBytes` is the longest message, which the link keeps for resending.
template <size_t MaxMessageBytes>
class SerialLink : public BasicLink {
  static_assert(MaxMessageBytes >= 1 && static_cast<uint16_t>(MaxMessageBytes) == MaxMessageBytes,
                "TinyHORS: a SerialLink holds messages of 1 to 65,535 bytes.");

 public:
  template <class Signer>
  SerialLink(Stream& port, Signer& signer, Milliseconds milliseconds = boardMilliseconds)
      : BasicLink(port, SignerDriver<Signer>::instance, &signer, milliseconds, buffer_,
                  MaxMessageBytes) {}

 private:
  uint8_t buffer_[MaxMessageBytes];
};

}  // namespace tinyhors

#endif
