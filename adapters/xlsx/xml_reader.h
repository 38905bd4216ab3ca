#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "package.h"

struct XML_ParserStruct;  // NOLINT(readability-identifier-naming): Expat's name.

namespace partingest::xlsx {

// Names are without their prefixes, here and below.
class Attributes {
 public:
  explicit Attributes(const char** pairs) : pairs_(pairs) {}

  // Empty if there is none.
  std::string_view Text(std::string_view name) const;
  // -1 unless it is a whole number.
  int64_t Number(std::string_view name) const;

 private:
  const char** pairs_;
};

// Streams one part through Expat to a subclass.
class XmlReader {
 public:
  XmlReader(Package& package, std::string part);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;
  virtual ~XmlReader() = default;

  bool ended() const { return ended_; }
  // Reads one block, or up to a Pause.
  absl::Status Step();
  absl::Status ReadAll();

 protected:
  virtual void Start(std::string_view name, const Attributes& attributes) = 0;
  virtual void End(std::string_view /*name*/) {}

  void Pause();
  void Fail(absl::Status error);

  // The text of the <t> and <v> elements since it was cleared, but for guides to pronunciation.
  std::string& text() { return text_; }

 private:
  void Enter(std::string_view name, const Attributes& attributes);
  void Leave(std::string_view name);
  void Collect(std::string_view text);

  Package& package_;
  const std::string part_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  absl::Status error_;
  bool opened_ = false;
  bool paused_ = false;
  bool last_ = false;
  bool ended_ = false;
  int depth_ = 0;
  // Expat holds these bytes.
  size_t since_element_ = 0;
  bool in_text_ = false;
  bool in_guide_ = false;
  std::string text_;
};

}  // namespace partingest::xlsx
