#pragma once

// The ledger's tables, and the statements that read them and that stage and apply updates.

#include <span>
#include <string_view>
#include <vector>

#include "own_tables.h"
#include "partingest/ledger.h"

namespace partingest::postgres {

extern const OwnTables kLedgerTables;

// In SQL, the id of the partition that the transaction may change, or null. A write is sent whole,
// before its lease has been checked: its first statement sets this, and the others depend on it.
inline constexpr std::string_view kGranted =
    "(SELECT nullif(current_setting('partingest.partition'), '')::bigint)";

// These add statements on the granted partition to `out`.
void StageUpdate(const LedgerUpdate& update, std::vector<Statement>& out);
// `has_entries` may be false if nothing but a state and a summary was staged.
void ApplyStaged(bool has_entries, std::vector<Statement>& out);
void DiscardStaged(std::vector<Statement>& out);

absl::Status SelectPartitions(Connection& connection, std::string_view pipeline,
                              const PartitionQuery& query, std::vector<PartitionRecord>& records);
absl::Status SelectKeys(Connection& connection, int64_t format, std::string_view pipeline,
                        std::string_view label, std::span<const std::string_view> keys,
                        std::span<std::optional<ObjectRecord>> answers);
absl::Status SelectObjects(Connection& connection, int64_t format, std::string_view pipeline,
                           const ObjectQuery& query, std::vector<ObjectRecord>& objects);
absl::Status SelectRejects(Connection& connection, std::string_view pipeline,
                           const RejectQuery& query, std::vector<Reject>& rejects);

}  // namespace partingest::postgres
