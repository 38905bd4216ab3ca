#include "format/compression/text_stream.h"

#include <array>

#include "absl/strings/ascii.h"
#include "fmt/format.h"

namespace partingest {
namespace {

struct MarkedEncoding {
  std::string_view name;
  std::string_view mark;
};

MarkedEncoding EncodingOf(std::string_view head, std::string_view declared) {
  using std::string_view_literals::operator""sv;
  constexpr auto kMarked = std::to_array<MarkedEncoding>({{"utf-8", kUtf8Bom},
                                                          {"utf-32le", "\xFF\xFE\0\0"sv},
                                                          {"utf-32be", "\0\0\xFE\xFF"sv},
                                                          {"utf-16le", "\xFF\xFE"},
                                                          {"utf-16be", "\xFE\xFF"}});
  for (const MarkedEncoding& encoding : kMarked) {
    if (head.starts_with(encoding.mark)) return encoding;
  }
  if (declared == "utf-16") return {head.starts_with('\0') ? "utf-16be" : "utf-16le"};
  if (!declared.empty()) return {declared};
  if (head.size() >= 4) {
    if (head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0) return {"utf-16le"};
    if (head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0) return {"utf-16be"};
  }
  return {"utf-8"};
}

}  // namespace

std::string HeadAsUtf8(std::string_view head, std::string_view declared_encoding) {
  const MarkedEncoding encoding = EncodingOf(head, declared_encoding);
  head.remove_prefix(encoding.mark.size());
  if (encoding.name == "utf-8") return std::string(head);
  std::string text;
  Transcoder transcoder{std::string(encoding.name)};
  if (transcoder.known()) transcoder.Append(head, text);
  return text;
}

void TextStream::Start() {
  const MarkedEncoding encoding = EncodingOf(in_.Peek(4), declared_encoding_);
  in_.Skip(encoding.mark.size());
  encoding_ = encoding.name;
  if (encoding_ != "utf-8") transcoder_.emplace(encoding_);
}

absl::StatusOr<size_t> TextStream::Read(std::span<char> out) {
  if (encoding_.empty()) Start();
  if (!transcoder_) return in_.Read(out);
  if (!transcoder_->known()) return in_.Damaged("this system's iconv lacks " + encoding_);
  for (size_t used = 1; unread_.empty() && used > 0; unread_ = converted_) {
    in_.Has(16);  // The longest character.
    converted_.clear();
    used = transcoder_->Append(in_.view(), converted_);
    in_.Skip(used);
    if (used > 0) continue;
    if (in_.Has(1) || !in_.status().ok()) {
      return in_.Damaged(fmt::format("the {} text is truncated", absl::AsciiStrToUpper(encoding_)));
    }
    transcoder_->Finish(converted_);
  }
  const size_t size = unread_.copy(out.data(), out.size());
  unread_.remove_prefix(size);
  return size;
}

}  // namespace partingest
