#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace partingest {

struct CsvSyntax {
  char delimiter = ',';
  bool quoting = true;
  // Spaces around unquoted fields are padding, as in "a, b, c".
  bool padded = false;
};

// Splits the first row of a text into fields. CR and LF each end a row, so CRLF leaves a blank one.
class RowSplitter {
 public:
  using Fields = std::span<const std::optional<std::string_view>>;

  enum Result {
    kRow,
    kNeedsMore,  // The text ends within the row.
    kUnclosedQuote,
    kTextAfterQuote,
  };

  // An unquoted field that is empty or among `nulls` is null. Beyond `most_fields` only one more
  // field is kept.
  RowSplitter(CsvSyntax syntax, std::span<const std::string> nulls, size_t most_fields)
      : syntax_(syntax), nulls_(nulls), most_fields_(most_fields) {}

  // `last`: nothing follows `text`.
  Result Split(std::string_view text, bool last);

  // After kRow. They last until the next call, and as long as the text.
  Fields fields() const { return fields_; }
  // Without its line ending.
  std::string_view raw() const { return raw_; }
  // Whether it is a blank line or has only empty fields.
  bool IsBlank() const;

 private:
  size_t FindFieldEnd(std::string_view text, size_t at) const;
  size_t SkipPadding(std::string_view text, size_t at) const;
  void AddBare(std::string_view field);
  Result AddQuoted(std::string_view text, bool last, size_t& at);
  void Unescape();

  CsvSyntax syntax_;
  std::span<const std::string> nulls_;
  size_t most_fields_;
  std::vector<std::optional<std::string_view>> fields_;
  std::string_view raw_;
  // The fields that hold doubled quotes, and their text without.
  std::vector<size_t> escaped_;
  std::string unescaped_;
};

}  // namespace partingest
