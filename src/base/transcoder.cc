#include "base/transcoder.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

namespace partingest {
namespace {

const char* IconvName(const std::string& encoding) {
  if (encoding == "latin-1") return "iso-8859-1";
  // Strict Shift JIS reads a backslash as a yen sign, and lacks characters that Windows writes.
  return encoding == "shift_jis" ? "cp932" : encoding.c_str();
}

}  // namespace

Transcoder::Transcoder(const std::string& encoding)
    : converter_(iconv_open("UTF-8", IconvName(encoding))),
      windows_1252_(encoding == "windows-1252") {
  if (reinterpret_cast<intptr_t>(converter_) == -1) converter_ = nullptr;
  if (encoding.starts_with("utf-16") || encoding.starts_with("ucs-2")) unit_ = 2;
  if (encoding.starts_with("utf-32") || encoding.starts_with("ucs-4")) unit_ = 4;
}

Transcoder::~Transcoder() {
  if (known()) iconv_close(converter_);
}

size_t Transcoder::Append(std::string_view bytes, std::string& out) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): iconv does not write to its input.
  char* from = const_cast<char*>(bytes.data());
  size_t left = bytes.size();
  std::array<char, 8192> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  while (left > 0) {
    char* to = buffer.data();
    size_t room = buffer.size();
    const int error = iconv(converter_, &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
    out.append(buffer.data(), to);
    if (error == EINVAL) break;
    if (error != EILSEQ || left == 0) continue;
    // Windows reads the five bytes that its code page leaves open as Latin-1 does.
    out.append(windows_1252_ ? std::string{'\xC2', *from} : "\xFF");
    from += std::min(unit_, left);
    left -= std::min(unit_, left);
  }
  return bytes.size() - left;
}

void Transcoder::Finish(std::string& out) {
  std::array<char, 16> buffer{};
  char* to = buffer.data();
  size_t room = buffer.size();
  iconv(converter_, nullptr, nullptr, &to, &room);
  out.append(buffer.data(), to);
}

}  // namespace partingest
