#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace partingest {

// Turns one text into UTF-8, piece by piece, with iconv.
class Transcoder {
 public:
  // `encoding` is in lower case.
  explicit Transcoder(const std::string& encoding);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  // The others need it to be true.
  bool known() const { return converter_ != nullptr; }

  // Appends the whole characters of `bytes` to `out`, and returns how many bytes they took. What is
  // invalid becomes invalid UTF-8, so that only its record is rejected.
  size_t Append(std::string_view bytes, std::string& out);
  // Appends a last letter that was held back in case an accent followed.
  void Finish(std::string& out);

 private:
  void* converter_;
  // The bytes of one code unit.
  size_t unit_ = 1;
  bool windows_1252_;
};

}  // namespace partingest
