// SerialLink against a scripted host. test/system runs it against the real verifier.
#include <assert_status.h>
#include <each_scheme.h>
#include <fake_port.h>
#include <faulty_storage.h>
#include <run_tests.h>
#include <test_key.h>

#include <random>

using testing::lineOf;
using tinyhors::Status;

namespace {

const uint8_t blankChallenge[8] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};

std::string sketchInput;
std::string hookCalls;

std::string replyLine(uint8_t request, Status::Code status) {
  const tinyhors::ReplyRecord reply = {tinyhors::replyType, request, status};
  return lineOf(&reply, sizeof reply);
}

template <class Signer>
struct Device {
  using Suite = typename Signer::Suite;

  Device() : signer(storage), link(port, signer) {
    if (link.begin() != Status::notProvisioned) abort();
    greeting = port.takeSent();
  }

  // The host sends, the sketch gets round to poll(), and this is what the device answers.
  std::string exchange(const std::string& text) {
    port.receive(text);
    link.poll();
    return port.takeSent();
  }

  std::string after(uint32_t milliseconds) {
    delay(milliseconds);
    return exchange("");
  }

  std::string helloLine(Status::Code status, const uint8_t id[8]) const {
    tinyhors::HelloRecord hello = {tinyhors::helloType, 1, Suite::code, status, {}};
    memcpy(hello.id, id, sizeof hello.id);
    return lineOf(&hello, sizeof hello);
  }

  std::string settingsLine(const uint8_t challenge[8]) const {
    tinyhors::SettingsRecord record = {tinyhors::settingsType, {}, settings};
    memcpy(record.challenge, challenge, sizeof record.challenge);
    return lineOf(&record, sizeof record);
  }

  std::string seedLine() const {
    tinyhors::SeedRecord record = {tinyhors::seedType, {}, {}};
    memcpy(record.idStart, settings.identity.id, sizeof record.idStart);
    testing::makeSeed<Suite>(record.seed, settings.identity);
    return lineOf(&record, offsetof(tinyhors::SeedRecord, seed) + Suite::seedBytes);
  }

  std::string receiptLine(uint32_t run = testing::allOnes, uint32_t step = testing::allOnes) const {
    uint8_t record[tinyhors::receiptBytes];
    testing::makeReceipt<Suite>(record, settings.identity, {{run, step}, testing::keyStart});
    return lineOf(record, sizeof record);
  }

  void connect() {
    exchange(settingsLine(blankChallenge));
    exchange(seedLine());
    exchange(receiptLine());
  }

  Status send(const char* message) {
    link.beginMessage();
    link.print(message);
    return link.endMessage();
  }

  tinyhors::KeySettings settings = testing::settingsFor<Suite>(1000);
  testing::FaultyStorage<Signer::storageBytes> storage;
  testing::FakePort port;
  Signer signer;
  tinyhors::SerialLink<8> link;
  std::string greeting;
};

template <class Signer>
void provisioningIsTwoShortRequests() {
  Device<Signer> device;
  const uint8_t query = tinyhors::queryType;
  assertTrue(device.greeting == device.helloLine(Status::notProvisioned, blankChallenge));
  assertTrue(device.exchange(lineOf(&query, 1)) == device.greeting);
  assertStatus(device.send("early"), notProvisioned);
  assertTrue(device.exchange(device.seedLine()) ==
             replyLine(tinyhors::seedType, Status::staleProvisioning));

  assertTrue(device.exchange(device.settingsLine(blankChallenge)) ==
             replyLine(tinyhors::settingsType, Status::ok));
  assertEqual(device.storage.writes, 0U);
  device.storage.beforeWrite = [&device](size_t /*offset*/, uint8_t /*value*/) {
    assertTrue(device.port.sent.empty());
  };
  assertTrue(device.exchange(device.seedLine()) ==
             replyLine(tinyhors::seedType, Status::ok) +
                 device.helloLine(Status::ok, device.settings.identity.id));
}

template <class Signer>
void aKeyIsNeverOverwrittenOrReplayed() {
  Device<Signer> device;
  device.connect();
  const tinyhors::Identity first = device.settings.identity;
  const std::string recorded[] = {device.settingsLine(blankChallenge), device.seedLine(),
                                  device.settingsLine(first.id)};
  device.settings.identity.id[7] ^= 1;
  assertTrue(device.exchange(device.settingsLine(first.id)) ==
             replyLine(tinyhors::settingsType, Status::alreadyProvisioned));

  assertOk(device.signer.erase());
  assertStatus(device.link.begin(), notProvisioned);
  assertTrue(device.port.takeSent() == device.helloLine(Status::notProvisioned, first.id));
  for (const int index : {0, 1, 2, 1}) {
    const uint8_t type = index == 1 ? tinyhors::seedType : tinyhors::settingsType;
    assertTrue(device.exchange(recorded[index]) == replyLine(type, Status::staleProvisioning));
  }
  device.exchange(device.settingsLine(first.id));
  device.exchange(device.seedLine());
  device.exchange(device.receiptLine());
  assertOk(device.send("new key"));
}

template <class Signer>
void settingsThatCannotWorkAreRefused() {
  for (int fault = 0; fault < 3; ++fault) {
    Device<Signer> device;
    if (fault == 0) device.settings.identity.code ^= 1;
    if (fault == 1) device.settings.limit = 0;
    if (fault == 2) device.settings.slotSeconds = !Signer::Suite::alwaysTimed;
    assertTrue(device.exchange(device.settingsLine(blankChallenge)) ==
               replyLine(tinyhors::settingsType, Status::badKeySettings));
  }
}

template <class Signer>
void theLinkSendsWhatSignWould() {
  Device<Signer> linked;
  Device<Signer> direct;
  linked.connect();
  direct.connect();
  assertOk(linked.send("12345678"));
  typename Signer::Signature signature;
  assertOk(direct.signer.sign(signature, "12345678", 8));
  assertOk(writeLine(direct.port, "12345678", 8, signature));
  assertTrue(linked.port.sent == direct.port.sent);
}

template <class Signer>
void aMessageThatIsTooLongIsNotCutShort() {
  Device<Signer> device;
  device.connect();
  const uint32_t remaining = device.signer.remaining();
  assertStatus(device.send("123456789"), messageTooLong);
  assertTrue(device.port.sent.empty());
  assertEqual(device.signer.remaining(), remaining);
  assertOk(device.send(""));
  device.exchange(device.receiptLine(0, 0));
  assertStatus(device.link.endMessage(), noMessage);
}

template <class Signer>
void aFrameIsResentUntilItsReceipt() {
  Device<Signer> device;
  device.connect();
  assertOk(device.send("a"));
  const std::string frame = device.port.takeSent();
  assertTrue(device.after(999).empty());
  assertTrue(device.after(1) == frame);
  device.exchange(device.receiptLine());
  assertTrue(device.after(1000) == frame);
  device.exchange(device.receiptLine(0, 0));
  assertTrue(device.after(1000).empty());
}

// A busy sketch loses the end of what the host sends. Whatever is cut, the next line gets through.
template <class Signer>
void anOverflowCostsOnlyTheLineThatItCuts() {
  for (size_t junk = 0; junk < 63; ++junk) {
    Device<Signer> device;
    device.exchange(std::string(junk, ' ') + device.settingsLine(blankChallenge));
    device.exchange(device.settingsLine(blankChallenge));
    device.exchange(std::string(junk, ' ') + device.seedLine());
    device.exchange(device.seedLine());
    device.exchange(std::string(junk, ' ') + device.receiptLine());
    device.exchange(device.receiptLine());
    assertOk(device.send("a"));
  }
}

}  // namespace

testEachScheme(provisioningIsTwoShortRequests);
testEachScheme(aKeyIsNeverOverwrittenOrReplayed);
testEachScheme(settingsThatCannotWorkAreRefused);
testEachScheme(theLinkSendsWhatSignWould);
testEachScheme(aMessageThatIsTooLongIsNotCutShort);
testEachScheme(aFrameIsResentUntilItsReceipt);
testEachScheme(anOverflowCostsOnlyTheLineThatItCuts);

test(aLongSeedFitsTheReceiveBuffer) { provisioningIsTwoShortRequests<tinyhors::MumHors256>(); }

test(anOfferLeftOpenOnASecondLinkCannotReplaceTheKey) {
  Device<tinyhors::LiteQS> device;
  testing::FakePort otherPort;
  tinyhors::SerialLink<8> other(otherPort, device.signer);
  otherPort.receive(device.settingsLine(blankChallenge));
  other.poll();
  device.connect();
  assertOk(device.send("a"));
  otherPort.takeSent();
  otherPort.receive(device.seedLine());
  other.poll();
  assertTrue(otherPort.sent == replyLine(tinyhors::seedType, Status::alreadyProvisioned));
  assertEqual(device.signer.remaining(), 999U);
}

test(aMessageThatCouldNotBeginIsNotRetriedForEver) {
  Device<tinyhors::MumHors> device;
  device.connect();
  assertOk(device.send("first"));
  assertStatus(device.send("second"), awaitingReceipt);
  device.exchange(device.receiptLine(0, 0));
  assertStatus(device.link.endMessage(), noMessage);
}

test(optionalResendsStopWhenTheVerifierIsGone) {
  Device<tinyhors::LiteQS> device;
  device.connect();
  assertOk(device.send("a"));
  const std::string frame = device.port.takeSent();
  for (int resends = 0; resends < 3; ++resends) assertTrue(device.after(1000) == frame);
  assertTrue(device.after(1000).empty());
  assertOk(device.send("b"));
  device.port.takeSent();
  assertTrue(device.after(1000).empty());
}

test(theRetryIntervalCanBeSet) {
  Device<tinyhors::MumHors> device;
  device.connect();
  device.link.setRetryInterval(5000);
  assertOk(device.send("a"));
  const std::string frame = device.port.takeSent();
  assertTrue(device.after(4999).empty());
  assertTrue(device.after(1) == frame);
}

test(confirmedModeSignsNothingUntilItHearsTheVerifier) {
  Device<tinyhors::MumHors> device;
  device.connect();
  assertOk(device.link.begin());
  const std::string hello = device.port.takeSent();
  const uint32_t writes = device.storage.writes;
  assertStatus(device.send("kept"), awaitingVerifier);
  assertTrue(device.after(1000) == hello);
  assertEqual(device.storage.writes, writes);
  device.exchange(device.receiptLine());
  assertOk(device.link.endMessage());
  assertEqual(device.port.sent.substr(0, 11).c_str(), "$TH1:AWtlcH");  // 0x01, "kept"
}

test(confirmedModeKeepsItsFrameFromANewMessage) {
  Device<tinyhors::MumHors> device;
  device.connect();
  assertOk(device.send("first"));
  const std::string frame = device.port.takeSent();
  assertStatus(device.send("second"), awaitingReceipt);
  for (int resends = 0; resends < 10; ++resends) assertTrue(device.after(1000) == frame);

  // After a restart and a signature of the sketch's own, that frame cannot be made again.
  tinyhors::MumHors::Signature signature;
  assertOk(device.signer.restart());
  assertOk(device.signer.sign(signature, "own", 3));
  assertTrue(device.after(1000) == device.helloLine(Status::ok, device.settings.identity.id));
}

test(aReceiptThatWaitedInTheBufferDoesNotVouchForTheClock) {
  Device<tinyhors::TvpdHors<64>> device;
  device.exchange(device.settingsLine(blankChallenge));
  const std::string answer = device.exchange(device.seedLine());
  device.port.receive(device.receiptLine());
  const std::string hello = device.after(600000);
  assertStatus(device.link.status(), noTimeYet);
  assertTrue(!hello.empty() && answer.find(hello) != std::string::npos);
}

test(theSketchsOwnInputPassesThrough) {
  Device<tinyhors::MumHors> device;
  device.connect();
  assertOk(device.send("a"));
  sketchInput.clear();
  device.link.onInput([](char character) { sketchInput += character; });
  const std::string text = "pay $5 $$T $TH2: \r\n\xFF\n";
  for (const char character : text + device.receiptLine(0, 0) + "led on\n") {
    device.exchange(std::string(1, character));
  }
  assertTrue(sketchInput == text + "led on\n");
  assertTrue(device.link.ready());
}

test(hooksSurroundEachLine) {
  static Device<tinyhors::LiteQS> device;
  device.connect();
  device.link.onSend([] { hookCalls += "<" + device.port.takeSent(); },
                     [] { hookCalls += device.port.takeSent().substr(0, 5) + ">"; });
  assertOk(device.send("a"));
  assertEqual(hookCalls.c_str(), "<$TH1:>");
}

test(noiseNeverProvisionsOrCrashes) {
  std::mt19937 random(5);
  Device<tinyhors::LiteQS> device;
  for (int lines = 0; lines < 20000; ++lines) {
    uint8_t record[60];
    for (uint8_t& value : record) value = random();
    record[0] = 0x80 + random() % 6;
    for (const char character : lineOf(record, random() % sizeof record)) {
      device.exchange(std::string(1, random() % 200 == 0 ? random() : character));
    }
  }
  assertEqual(device.storage.writes, 0U);
}
