#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/compression/byte_stream.h"
#include "format/typing/trying_writer.h"

namespace partingest {

// The text of one object, of which spare threads decode pieces ahead of its decoder.
//
// Nobody knows where a record starts before all the text above it is read, so those threads guess:
// from the start of a line they read a run of plain records, and after anything else try the next
// line. The decoder takes a run over only when it arrives at the run's very start, and reads the
// rest itself. So a wrong guess costs time, and the records never depend on the threads.
class SharedText final : private ByteStream {
 public:
  // Adds the record at the start of a text and returns its size, if the decoder would do just that
  // there, whatever precedes or follows the text. Otherwise it adds nothing and returns zero.
  using Step = std::function<size_t(std::string_view text)>;
  // Makes a step that writes to `out`. Called on any thread, and lasts as long as its steps.
  using NewStep = std::function<Step(TryingWriter& out)>;

  // The decoder passes over `gaps` between records. If `out` is null, nothing is shared.
  SharedText(ByteStream& source, TryingWriter* out, std::string_view gaps);
  SharedText(const SharedText&) = delete;
  SharedText& operator=(const SharedText&) = delete;
  ~SharedText() override;

  Window& window() { return window_; }

  // Comes before CatchUp. It discards what was decoded by an earlier step.
  void SetStep(NewStep new_step);

  // Call it where the window is at the start of a record. It adds the records that were decoded
  // from there on, and moves the window past them. Returns whether there were any.
  absl::StatusOr<bool> CatchUp() { return position() < next_look_ ? false : TakeRuns(); }

 private:
  struct Piece;
  struct Board;

  absl::StatusOr<size_t> Read(std::span<char> out) override;
  uint64_t position() const { return served_ - window_.view().size(); }

  absl::StatusOr<bool> TakeRuns();
  void DropPassedPieces();
  void ReadPieces();
  void ReadText(Piece& piece);
  void AdaptSize(const Piece& piece);

  ByteStream& source_;
  TryingWriter* const out_;
  const std::string_view gaps_;
  std::shared_ptr<const NewStep> new_step_;
  Window window_{*this};

  // The text from `served_` on, which the window has not had, is in `pieces_`, then in `tail_`, and
  // then in the source.
  uint64_t served_ = 0;
  std::deque<std::unique_ptr<Piece>> pieces_;
  std::string tail_;
  bool source_ended_ = false;
  absl::Status source_error_;

  uint64_t next_look_;
  size_t piece_size_;
  std::vector<std::unique_ptr<Piece>> idle_;
  std::shared_ptr<Board> board_;
};

}  // namespace partingest
