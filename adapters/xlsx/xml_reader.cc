#include "xml_reader.h"

#include <expat.h>

#include <charconv>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::xlsx {
namespace {

// Excel's cells hold 32,767 characters.
constexpr size_t kLongestElement = size_t{4} << 20;

std::string_view LocalName(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

std::string_view Attributes::Text(std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (LocalName(pair[0]) == name) return pair[1];
  }
  return "";
}

int64_t Attributes::Number(std::string_view name) const {
  const std::string_view text = Text(name);
  int64_t number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

XmlReader::XmlReader(Package& package, std::string part)
    : package_(package),
      part_(std::move(part)),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* self, const char* name, const char** attributes) {
        static_cast<XmlReader*>(self)->Enter(LocalName(name), Attributes(attributes));
      },
      [](void* self, const char* name) { static_cast<XmlReader*>(self)->Leave(LocalName(name)); });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
    static_cast<XmlReader*>(self)->Collect({text, static_cast<size_t>(size)});
  });
  XML_SetStartDoctypeDeclHandler(
      parser_.get(), [](void* self, const char*, const char*, const char*, int) {
        static_cast<XmlReader*>(self)->Fail(Unreadable("its XML has a DOCTYPE"));
      });
}

void XmlReader::Enter(std::string_view name, const Attributes& attributes) {
  since_element_ = 0;
  if (++depth_ > 64) Fail(Unreadable("its XML is nested too deeply"));
  in_guide_ = in_guide_ || name == "rPh";
  in_text_ = !in_guide_ && (name == "t" || name == "v");
  if (error_.ok()) Start(name, attributes);
}

void XmlReader::Leave(std::string_view name) {
  --depth_;
  in_guide_ = in_guide_ && name != "rPh";
  in_text_ = false;
  if (error_.ok()) End(name);
}

void XmlReader::Collect(std::string_view text) {
  if (in_text_) text_.append(text);
  if (text_.size() > kLongestElement) Fail(Unreadable("a cell is larger than 4 MiB"));
}

void XmlReader::Pause() {
  if (!std::exchange(paused_, true)) XML_StopParser(parser_.get(), XML_TRUE);
}

void XmlReader::Fail(absl::Status error) {
  if (!error_.ok()) return;
  error_ = std::move(error);
  XML_StopParser(parser_.get(), XML_FALSE);
}

absl::Status XmlReader::Step() {
  constexpr int kBlockSize = 64 << 10;
  PARTINGEST_RETURN_IF_ERROR(error_);
  if (!std::exchange(opened_, true)) PARTINGEST_RETURN_IF_ERROR(package_.Open(part_));
  XML_Status result = XML_STATUS_ERROR;
  if (std::exchange(paused_, false)) {
    result = XML_ResumeParser(parser_.get());
  } else if (void* const block = XML_GetBuffer(parser_.get(), kBlockSize)) {
    PARTINGEST_ASSIGN_OR_RETURN(const size_t size,
                                package_.Read({static_cast<char*>(block), kBlockSize}));
    last_ = size == 0;
    since_element_ += size;
    if (since_element_ > 2 * kLongestElement) return Unreadable("an element is larger than 8 MiB");
    result = XML_ParseBuffer(parser_.get(), static_cast<int>(size), static_cast<int>(last_));
  }
  if (result == XML_STATUS_ERROR && error_.ok()) {
    error_ = Unreadable(fmt::format("{} is not valid XML: {}", absl::CHexEscape(part_),
                                    XML_ErrorString(XML_GetErrorCode(parser_.get()))));
  }
  ended_ = last_ && !paused_;
  return error_;
}

absl::Status XmlReader::ReadAll() {
  while (!ended_) PARTINGEST_RETURN_IF_ERROR(Step());
  return absl::OkStatus();
}

}  // namespace partingest::xlsx
