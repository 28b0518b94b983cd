// The verifier of one key, and of whole logs.
#include "core/decided_verifier.h"
#include "core/key_verifier.h"
#include "core/log_verifier.h"
#include "python/binding.h"

namespace tinyhors::host {
namespace {

// SQLite's integers are signed.
using StoredFingerprint = int64_t;

Frame frameFor(const KeyVerifier& verifier, const nb::bytes& record) {
  const Frame frame = frameFrom(record);
  if (std::memcmp(&frame.identity, &verifier.settings().identity, sizeof(Identity)) != 0)
    throw Error("the frame is another key's");
  return frame;
}

nb::tuple check(KeyVerifier& verifier, const nb::bytes& record,
                std::optional<StoredFingerprint> accepted, int64_t arrival, int64_t latestKnown) {
  const Verdict verdict =
      verifier.check(frameFor(verifier, record), accepted, {arrival, latestKnown});
  return nb::make_tuple(static_cast<int>(verdict.outcome),
                        static_cast<StoredFingerprint>(verdict.fingerprint));
}

void bindKeyVerifier(nb::module_& module) {
  nb::class_<KeyVerifier>(module, "KeyVerifier")
      .def(nb::new_(
          [](const nb::bytes& settings, std::vector<KeyFile> files, const nb::bytes& seed) {
            return makeKeyVerifier(settingsFrom(settings), std::move(files), view(seed));
          }))
      .def("check", check, nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("note_damaged",
           [](KeyVerifier& verifier, const nb::bytes& record) {
             verifier.noteDamaged(frameFor(verifier, record));
           })
      .def("state", [](const KeyVerifier& verifier) { return toPython(verifier.state()); })
      .def("restore",
           [](KeyVerifier& verifier, const nb::bytes& state) { verifier.restore(view(state)); });
  module.def("decided_verifier",
             [](const nb::bytes& settings, bool verified) -> std::unique_ptr<KeyVerifier> {
               return std::make_unique<DecidedVerifier>(settingsFrom(settings), verified);
             });
}

void remember(LogKey& key, uint64_t first, const nb::bytes& fingerprints) {
  const Bytes bytes = view(fingerprints);
  for (size_t i = 0; i < bytes.size / sizeof(Fingerprint); ++i) {
    if (!key.history.find(first + i))
      key.history.add(first + i, load64(bytes.data + sizeof(Fingerprint) * i));
  }
}

nb::list stretches(const LogKey& key) {
  nb::list all;
  for (const auto& [first, fingerprints] : key.history.stretches()) {
    all.append(nb::make_tuple(
        first, nb::bytes(fingerprints.data(), sizeof(Fingerprint) * fingerprints.size())));
  }
  return all;
}

void bindLogVerifier(nb::module_& module) {
  nb::class_<LogKey>(module, "LogKey")
      .def("__init__",
           [](LogKey* key, std::shared_ptr<KeyVerifier> verifier, std::string jsonFields) {
             new (key) LogKey{std::move(verifier), std::move(jsonFields), {}};
           })
      .def("state", [](const LogKey& key) { return toPython(key.verifier->state()); })
      .def("remember", remember)
      .def("stretches", stretches);

  nb::class_<LogVerifier>(module, "LogVerifier")
      .def(
          "__init__",
          [](LogVerifier* verifier, const nb::callable& findKey, bool reportGood,
             std::optional<int64_t> arrival) {
            const auto find = [findKey](const Identity& key) -> std::shared_ptr<LogKey> {
              const nb::object found = findKey(toPython({key.id, idBytes}));
              return found.is_none() ? nullptr : nb::cast<std::shared_ptr<LogKey>>(found);
            };
            new (verifier) LogVerifier(find, {reportGood, arrival});
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def("begin_file", &LogVerifier::beginFile)
      .def("feed", [](LogVerifier& verifier,
                      const nb::bytes& piece) { return toPython(verifier.feed(view(piece))); })
      .def("end_file", [](LogVerifier& verifier) { return toPython(verifier.endFile()); })
      .def("counts", [](const LogVerifier& verifier) {
        return std::vector<uint64_t>(verifier.counts().begin(), verifier.counts().end());
      });
}

}  // namespace

void bindVerifiers(nb::module_& module) {
  bindKeyVerifier(module);
  bindLogVerifier(module);
}

}  // namespace tinyhors::host
