#include "format/compression/text_stream.h"

#include <array>
#include <cstdint>

#include "format/compression/endian.h"

namespace partingest {
namespace {

// What bytes 0x80 to 0x9F mean in Windows-1252. The others are as in Latin-1.
constexpr std::array<char16_t, 32> kWindows1252High = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};

void AppendCodePoint(uint64_t code, std::string& out) {
  if (code < 0x80) {
    out.push_back(static_cast<char>(code));
    return;
  }
  const int continuations = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  out.push_back(static_cast<char>((0xFF80U >> continuations) | (code >> (6 * continuations))));
  for (int i = continuations - 1; i >= 0; --i) {
    out.push_back(static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F)));
  }
}

size_t AppendUtf16(bool little_endian, std::string_view bytes, std::string& out) {
  const auto unit = [&](size_t at) {
    return little_endian ? LittleEndian(bytes.substr(at, 2)) : BigEndian(bytes.substr(at, 2));
  };
  size_t at = 0;
  for (; at + 2 <= bytes.size(); at += 2) {
    uint64_t code = unit(at);
    if ((code & 0xFC00) == 0xD800) {
      if (at + 4 > bytes.size()) break;
      if (const uint64_t low = unit(at + 2); (low & 0xFC00) == 0xDC00) {
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        at += 2;
      }
    }
    AppendCodePoint(code, out);
  }
  return at;
}

}  // namespace

Encoding DetectEncoding(std::string_view head, std::string_view declared) {
  if (head.starts_with(kUtf8Bom)) return Encoding::kUtf8;
  if (head.starts_with("\xFF\xFE")) return Encoding::kUtf16Le;
  if (head.starts_with("\xFE\xFF")) return Encoding::kUtf16Be;
  if (declared == "utf-16") return head.starts_with('\0') ? Encoding::kUtf16Be : Encoding::kUtf16Le;
  if (declared == "utf-16le") return Encoding::kUtf16Le;
  if (declared == "utf-16be") return Encoding::kUtf16Be;
  if (declared == "latin-1") return Encoding::kLatin1;
  if (declared == "windows-1252") return Encoding::kWindows1252;
  if (!declared.empty() || head.size() < 4) return Encoding::kUtf8;
  if (head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0) return Encoding::kUtf16Le;
  if (head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0) return Encoding::kUtf16Be;
  return Encoding::kUtf8;
}

size_t AppendAsUtf8(Encoding encoding, std::string_view bytes, std::string& out) {
  if (encoding == Encoding::kUtf16Le || encoding == Encoding::kUtf16Be) {
    return AppendUtf16(encoding == Encoding::kUtf16Le, bytes, out);
  }
  if (encoding == Encoding::kUtf8) {
    out.append(bytes);
    return bytes.size();
  }
  for (const char byte : bytes) {
    const auto code = static_cast<uint8_t>(byte);
    const bool remapped = encoding == Encoding::kWindows1252 && code >= 0x80 && code < 0xA0;
    AppendCodePoint(remapped ? kWindows1252High[code - 0x80] : code, out);
  }
  return bytes.size();
}

void TextStream::Start() {
  const std::string_view head = in_.Peek(4);
  encoding_ = DetectEncoding(head, declared_encoding_);
  if (head.starts_with(kUtf8Bom)) in_.Skip(kUtf8Bom.size());
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) in_.Skip(2);
}

absl::StatusOr<size_t> TextStream::Read(std::span<char> out) {
  if (!encoding_) Start();
  if (encoding_ == Encoding::kUtf8) return in_.Read(out);
  if (unread_.empty()) {
    in_.Has(4);  // The longest character.
    converted_.clear();
    in_.Skip(AppendAsUtf8(*encoding_, in_.view(), converted_));
    unread_ = converted_;
    if (unread_.empty() && (in_.Has(1) || !in_.status().ok())) {
      return in_.Damaged("the UTF-16 text is truncated");
    }
  }
  const size_t size = unread_.copy(out.data(), out.size());
  unread_.remove_prefix(size);
  return size;
}

}  // namespace partingest
