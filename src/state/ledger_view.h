#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "partingest/ledger.h"
#include "partingest/report.h"
#include "state/documents.h"

namespace partingest {

// A partition's record, with its summary decoded.
struct PartitionFacts {
  PartitionRecord record;
  PartitionSummary summary;

  // What users are told: an intent reopens a partition.
  PartitionState state() const {
    const bool reopened = record.pending_commit != 0 && record.state != PartitionState::kFailed;
    return reopened ? PartitionState::kOpen : record.state;
  }
  bool finished() const {
    return state() == PartitionState::kComplete || state() == PartitionState::kEmpty;
  }
};

// A note as it was read, so that it can be replaced unless another worker has done so.
template <typename Document>
struct Note {
  Document document;
  std::string stored;  // Empty if there was none.
};

// One pipeline's part of a ledger, decoded and paged. It borrows both arguments.
class LedgerView {
 public:
  LedgerView(Ledger& ledger, std::string_view pipeline) : ledger_(ledger), pipeline_(pipeline) {}

  // kUnseen if the ledger does not have it.
  absl::StatusOr<PartitionFacts> Partition(const std::string& label) const;
  absl::StatusOr<std::vector<PartitionFacts>> Partitions(const PartitionQuery& query) const;
  // In order of label, a page at a time, until `visit` returns an error.
  absl::Status ForEachPartition(PartitionQuery query,
                                absl::FunctionRef<absl::Status(PartitionFacts&)> visit) const;
  absl::StatusOr<int64_t> LatestRevision() const;

  // These stream one partition's entries in order, until `visit` returns an error.
  absl::Status ForEachObject(const std::string& partition, ObjectQuery::Filter filter,
                             absl::FunctionRef<absl::Status(const ObjectRecord&)> visit) const;
  absl::Status ForEachReject(const std::string& partition,
                             absl::FunctionRef<absl::Status(const Reject&)> visit) const;
  absl::Status ForEachFailure(const PartitionFacts& partition,
                              absl::FunctionRef<absl::Status(const Failure&)> visit) const;

  template <typename Document>
  absl::StatusOr<Note<Document>> ReadNote() const {
    PARTINGEST_ASSIGN_OR_RETURN(auto notes, ledger_.GetNotes(pipeline_, Document::kName));
    Note<Document> note{.stored = std::move(notes[std::string(Document::kName)])};
    PARTINGEST_RETURN_IF_ERROR(Decode(note.stored, note.document));
    return note;
  }

  // Stores `note.document`. False if another worker changed the note since it was read.
  template <typename Document>
  absl::StatusOr<bool> WriteNote(const Note<Document>& note) const {
    const std::string text = Encode(note.document);
    if (text == note.stored) return true;
    const absl::Status status = ledger_.SwapNote(pipeline_, Document::kName, note.stored, text);
    if (status.ok() || absl::IsAborted(status)) return status.ok();
    return status;
  }

  // Reads, changes and writes a note, until no other worker gets in between.
  template <typename Document>
  absl::Status UpdateNote(absl::FunctionRef<void(Document&)> change) const {
    for (bool written = false; !written;) {
      PARTINGEST_ASSIGN_OR_RETURN(Note note, ReadNote<Document>());
      change(note.document);
      PARTINGEST_ASSIGN_OR_RETURN(written, WriteNote(note));
    }
    return absl::OkStatus();
  }

 private:
  Ledger& ledger_;
  std::string_view pipeline_;
};

}  // namespace partingest
