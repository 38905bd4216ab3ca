#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace partingest {

struct CsvSyntax {
  std::string delimiter = ",";
  bool quoting = true;
  // Zero for none.
  char escape = 0;
  // Not zero for a log of this many fields, whose writer may leave quotes within quotes as they
  // are.
  size_t log_width = 0;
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

  // An unquoted field that is empty or among `nulls` is null, before escapes are undone. Beyond
  // `most_fields` only one more field is kept.
  RowSplitter(CsvSyntax syntax, std::span<const std::string> nulls, size_t most_fields)
      : syntax_(std::move(syntax)),
        first_(syntax_.delimiter[0]),
        plain_(syntax_.delimiter.size() == 1 && syntax_.escape == 0),
        nulls_(nulls),
        most_fields_(most_fields) {}

  // `last`: nothing follows `text`.
  Result Split(std::string_view text, bool last);

  // After kRow. They last until the next call, and as long as the text.
  Fields fields() const { return fields_; }
  // Without its line ending.
  std::string_view raw() const { return raw_; }
  // Whether it is a blank line or has only empty fields.
  bool IsBlank() const;
  // Adds nulls.
  void PadTo(size_t width) { fields_.resize(width); }

 private:
  template <bool kPlain>
  Result SplitStrictly(std::string_view text, bool last);
  // False if a quote stays open even so.
  bool SplitLogLine(std::string_view line);
  bool HasStrayEndQuote() const;

  template <bool kPlain>
  size_t FindStop(std::string_view text, size_t at) const;
  template <bool kPlain>
  bool AtDelimiter(std::string_view text, size_t at) const;
  // These move `at` from the start of a field to its end.
  void AddEscapedBare(std::string_view text, size_t& at);
  template <bool kPlain>
  Result AddQuoted(std::string_view text, bool last, size_t& at);
  size_t SkipPadding(std::string_view text, size_t at) const;
  void AddBare(std::string_view field);
  void Unescape();

  CsvSyntax syntax_;
  // The delimiter's first byte, and whether that is all of it and there is no escape.
  char first_;
  bool plain_;
  std::span<const std::string> nulls_;
  size_t most_fields_;
  std::vector<std::optional<std::string_view>> fields_;
  std::string_view raw_;
  // The fields that hold escapes or doubled quotes, and their text without.
  struct Escaped {
    size_t index = 0;
    bool quoted = false;
  };
  std::vector<Escaped> escaped_;
  std::string unescaped_;
};

}  // namespace partingest
