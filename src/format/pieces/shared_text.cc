#include "format/pieces/shared_text.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "base/status.h"

namespace partingest {
namespace {

// A smaller object is not worth sharing.
constexpr uint64_t kUnsharedText = uint64_t{1} << 20;
constexpr size_t kLargestPiece = size_t{256} << 10;
constexpr size_t kSmallestPiece = size_t{1} << 10;
// Rows can be far larger than their text, as in a wide table of which each record fills little.
constexpr size_t kMostHeldBytes = size_t{1} << 20;

}  // namespace

struct SharedText::Piece {
  // Offsets in the object's text. Only gaps lie between `begin` and `first_record`.
  struct Run {
    uint64_t begin = 0;
    uint64_t first_record = 0;
    uint64_t end = 0;
  };

  uint64_t end() const { return begin + text.size(); }

  void Decode() noexcept {
    try {
      if (step_source != new_step) step = (*new_step)(twin->writer());
      step_source = new_step;
      FindRuns();
    } catch (const std::exception&) {
      // The decoder will read this text itself, and report what goes wrong.
      runs.clear();
      broken = true;
    }
  }

  void FindRuns() {
    // Text with so many is not made of plain records.
    constexpr int kMostMisses = 256;
    const auto next_line = [&](size_t at) {
      return std::min(text.find('\n', at), text.size() - 1) + 1;
    };
    const auto after_gaps = [&](size_t at) {
      while (at < text.size() && std::ranges::count(gaps, text[at]) > 0) ++at;
      return at;
    };
    const auto goes_on = [&] {
      return reached < text.size() && twin->held_bytes() < kMostHeldBytes;
    };
    reached = starts_line ? 0 : next_line(0);
    for (int misses = 0; goes_on() && misses < kMostMisses; ++misses) {
      Run run{.begin = begin + reached};
      reached = after_gaps(reached);
      run.first_record = begin + reached;
      while (goes_on()) {
        const size_t size = step(text.substr(reached));
        if (size == 0) break;
        reached = after_gaps(reached + size);
      }
      run.end = begin + reached;
      if (run.end > run.first_record) {
        twin->EndRun();
        runs.push_back(run);
      }
      reached = next_line(reached);
    }
  }

  const std::string_view gaps;
  const std::unique_ptr<TwinWriter> twin;
  const std::unique_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(kLargestPiece);

  uint64_t begin = 0;
  std::string_view text;
  bool starts_line = false;
  std::shared_ptr<const NewStep> new_step;

  // Guarded by the board. Until it is set, the members below belong to the thread that decodes.
  bool done = false;
  std::shared_ptr<const NewStep> step_source;
  Step step;
  std::vector<Run> runs;
  size_t reached = 0;
  bool broken = false;
};

// The pieces that wait for a thread. A posted task may outlast the text, and then finds none.
struct SharedText::Board {
  void Offer(Piece& piece) {
    const std::scoped_lock lock(mutex);
    piece.done = false;
    waiting.push_back(&piece);
  }

  // Decodes the oldest one, if there is one.
  bool Work(std::unique_lock<std::mutex>& lock) {
    if (waiting.empty()) return false;
    Piece& piece = *waiting.front();
    waiting.pop_front();
    lock.unlock();
    piece.Decode();
    lock.lock();
    piece.done = true;
    finished.notify_one();
    return true;
  }

  void WorkUntilDone(const Piece& piece) {
    std::unique_lock lock(mutex);
    while (!piece.done) {
      if (!Work(lock)) finished.wait(lock);
    }
  }

  // Afterwards no other thread touches the piece.
  void Withdraw(Piece& piece) {
    std::unique_lock lock(mutex);
    if (std::erase(waiting, &piece) > 0) piece.done = true;
    finished.wait(lock, [&] { return piece.done; });
  }

  std::mutex mutex;
  std::condition_variable finished;
  std::deque<Piece*> waiting;
};

SharedText::SharedText(ByteStream& source, TryingWriter* out, std::string_view gaps)
    : source_(source),
      out_(out),
      gaps_(gaps),
      next_look_(out != nullptr ? kUnsharedText : UINT64_MAX),
      piece_size_(kLargestPiece) {}

SharedText::~SharedText() {
  for (const std::unique_ptr<Piece>& piece : pieces_) board_->Withdraw(*piece);
}

void SharedText::SetStep(NewStep new_step) {
  new_step_ = std::make_shared<const NewStep>(std::move(new_step));
  for (const std::unique_ptr<Piece>& piece : pieces_) {
    board_->Withdraw(*piece);
    piece->runs.clear();
  }
}

absl::StatusOr<size_t> SharedText::Read(std::span<char> out) {
  size_t size = 0;
  const auto holder = std::ranges::upper_bound(pieces_, served_, {}, &Piece::end);
  if (holder != pieces_.end()) {
    size = (*holder)->text.copy(out.data(), out.size(), served_ - (*holder)->begin);
  } else if (!tail_.empty()) {
    size = tail_.copy(out.data(), out.size());
    tail_.erase(0, size);
  } else if (source_ended_) {
    PARTINGEST_RETURN_IF_ERROR(source_error_);
  } else {
    PARTINGEST_ASSIGN_OR_RETURN(size, source_.Read(out));
    source_ended_ = size == 0;
  }
  served_ += size;
  return size;
}

absl::StatusOr<bool> SharedText::TakeRuns() {
  for (bool took = false;; took = true) {
    DropPassedPieces();
    ReadPieces();
    const uint64_t at = position();
    if (pieces_.empty() || at < pieces_.front()->begin) {
      next_look_ = pieces_.empty() ? at + kLargestPiece : pieces_.front()->begin;
      return took;
    }
    const Piece& piece = *pieces_.front();
    board_->WorkUntilDone(piece);
    const auto run = std::ranges::lower_bound(piece.runs, at, {}, &Piece::Run::first_record);
    if (run == piece.runs.end() || at < run->begin) {
      next_look_ = run == piece.runs.end() ? piece.end() : run->begin;
      return took;
    }
    PARTINGEST_RETURN_IF_ERROR(piece.twin->HandOver(static_cast<size_t>(run - piece.runs.begin())));
    window_.Skip(std::min(run->end, served_) - at);
    served_ = std::max(served_, run->end);
  }
}

void SharedText::DropPassedPieces() {
  for (; !pieces_.empty() && pieces_.front()->end() <= position(); pieces_.pop_front()) {
    Piece& piece = *pieces_.front();
    board_->Withdraw(piece);
    if (piece.broken) continue;
    AdaptSize(piece);
    piece.twin->Clear();
    piece.runs.clear();
    idle_.push_back(std::move(pieces_.front()));
  }
}

// So that the rows of a piece take about half of what it may hold.
void SharedText::AdaptSize(const Piece& piece) {
  if (piece.runs.empty()) return;
  const size_t fitting = piece.reached * (kMostHeldBytes / 2) / (piece.twin->held_bytes() + 1);
  piece_size_ = std::clamp(fitting, kSmallestPiece, kLargestPiece);
}

void SharedText::ReadPieces() {
  const SpareThreads& threads = out_->spare_threads();
  const size_t spare = threads.count();
  // Enough that no thread runs dry while this one decodes a piece too.
  const size_t wanted = spare == 0 ? 0 : (2 * spare) + 3;
  while (pieces_.size() < wanted && !source_ended_) {
    if (board_ == nullptr) board_ = std::make_shared<Board>();
    if (idle_.empty()) idle_.push_back(std::make_unique<Piece>(gaps_, out_->NewTwin()));
    Piece& piece = *idle_.back();
    piece.starts_line = !pieces_.empty() && pieces_.back()->end() >= served_ &&
                        pieces_.back()->text.ends_with('\n');
    piece.begin = pieces_.empty() ? served_ : std::max(served_, pieces_.back()->end());
    piece.new_step = new_step_;
    ReadText(piece);
    if (piece.text.empty()) break;
    pieces_.push_back(std::move(idle_.back()));
    idle_.pop_back();
    board_->Offer(piece);
    threads.post([board = board_] {
      std::unique_lock lock(board->mutex);
      board->Work(lock);
    });
  }
  // With no thread to spare, their memory is wanted elsewhere.
  if (spare == 0) idle_.clear();
}

// Up to the end of a line, if it reaches one.
void SharedText::ReadText(Piece& piece) {
  char* const buffer = piece.buffer.get();
  size_t size = tail_.copy(buffer, tail_.size());
  const size_t wanted = std::min(size + piece_size_, kLargestPiece);
  while (size < wanted && !source_ended_) {
    const absl::StatusOr<size_t> read = source_.Read({buffer + size, wanted - size});
    source_error_ = read.status();
    source_ended_ = read.value_or(0) == 0;
    size += read.value_or(0);
  }
  const std::string_view text(buffer, size);
  const size_t last = text.rfind('\n');
  piece.text = last == std::string_view::npos ? text : text.substr(0, last + 1);
  tail_ = text.substr(piece.text.size());
}

}  // namespace partingest
