#pragma once

// PostgreSQL 14 or later as ledger and as sink, for workers on any number of machines:
//
//   auto ledger = NewPostgresLedger("postgresql://loader@db/warehouse?sslmode=verify-full");
//
// `url` is a libpq URL or connection string, and libpq's PG* variables and files fill in what it
// leaves out. One that cannot be parsed is kInvalidArgument. None of these does I/O. Each ledger
// and sink keeps one connection, which must not pass through a transaction pooler. See
// docs/databases.md.

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/ledger.h"
#include "partingest/registry.h"
#include "partingest/sink.h"

namespace partingest {

struct PostgresOptions {
  // How long a call keeps trying to reconnect to a server that it has reached before.
  absl::Duration reconnect_timeout = absl::Seconds(30);
  // How long a call waits for another worker that has stalled in a transaction, before it ends that
  // worker's session. It is also how long a connection may stay silent before it is replaced.
  absl::Duration stall_timeout = absl::Seconds(10);
};

absl::StatusOr<std::shared_ptr<Ledger>> NewPostgresLedger(const std::string& url,
                                                          const PostgresOptions& options = {});
absl::StatusOr<std::shared_ptr<Sink>> NewPostgresSink(const std::string& url,
                                                      const PostgresOptions& options = {});

// Adds ledgers and sinks for "postgresql://" and "postgres://".
void RegisterPostgres(Registry& registry, const PostgresOptions& options = {});

}  // namespace partingest
