// Lines, and the records in them.
#include "core/lines.h"

#include "core/log_cleaner.h"
#include "python/binding.h"

namespace tinyhors::host {
namespace {

class Scanner {
 public:
  explicit Scanner(bool savedLog) : savedLog_(savedLog) {}

  nb::list feed(const nb::bytes& piece) {
    nb::list lines;
    scanner_.feed(savedLog_ ? cleaner_.clean(view(piece)) : view(piece), [&](const Line& line) {
      lines.append(
          nb::make_tuple(toPython(line.record),
                         line.fault ? nb::cast(static_cast<int>(*line.fault)) : nb::none()));
    });
    return lines;
  }

 private:
  bool savedLog_;
  LogCleaner cleaner_;
  LineScanner scanner_;
};

nb::object parse(const nb::bytes& record) {
  Frame frame;
  if (const auto malformed = parseFrame(frame, view(record)))
    return nb::cast(static_cast<int>(*malformed));
  return nb::make_tuple(frame.identity.code, toPython({frame.identity.id, idBytes}),
                        frame.position.run, frame.position.step, toPython(frame.message));
}

}  // namespace

void bindLines(nb::module_& module) {
  module.def("encode_line",
             [](const nb::bytes& record) { return toPython(encodeLine(view(record))); });
  module.def("is_link_record", [](const nb::bytes& record) { return isLinkRecord(view(record)); });
  module.def("parse_frame", parse);
  nb::class_<Scanner>(module, "Scanner")
      .def(nb::init<bool>(), nb::arg("saved_log"))
      .def("feed", &Scanner::feed);
}

}  // namespace tinyhors::host
