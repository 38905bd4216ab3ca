#pragma once

// A SQLite file as ledger, as sink, or as both:
//
//   auto [ledger, sink] = NewSqliteLedgerAndSink("warehouse.db");
//
// None of these does I/O. The first write creates the file, though not its folder; until then it
// reads as empty. Any number of threads, and of processes on one machine, may share a file. It must
// be on a local disk. See docs/databases.md.

#include <memory>
#include <string>

#include "partingest/ledger.h"
#include "partingest/registry.h"
#include "partingest/sink.h"

namespace partingest {

std::shared_ptr<Ledger> NewSqliteLedger(std::string path);
std::shared_ptr<Sink> NewSqliteSink(std::string path);

struct SqliteLedgerAndSink {
  std::shared_ptr<Ledger> ledger;
  std::shared_ptr<Sink> sink;
};

// Prefer this when both use one file: they write through one connection, so neither polls for the
// other's lock.
SqliteLedgerAndSink NewSqliteLedgerAndSink(std::string path);

// Adds ledgers and sinks for "sqlite:PATH" and "sqlite:///ABSOLUTE/PATH". Those that it opens on
// one path write through one connection.
void RegisterSqlite(Registry& registry);

}  // namespace partingest
