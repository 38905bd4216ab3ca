#pragma once

// Results reach Python as the JSON that the command prints. The library writes most of it, and
// these are the rest.

#include <map>
#include <string>
#include <vector>

#include "partingest/ledger_records.h"
#include "partingest/report.h"
#include "partingest/suggest.h"

#if __has_include("partingest/lake.h")
#define PARTINGEST_HAS_LAKE
#include "partingest/lake.h"
#endif

namespace partingest::python {

struct Rejects {
  std::vector<Reject> rejects;
  std::vector<Failure> failed;
};

std::string Document(const Rejects& found);
std::string Document(const Suggestion& suggestion);
#ifdef PARTINGEST_HAS_LAKE
std::string Document(const CompactResult& result);
std::string Document(const VacuumResult& result, bool dry_run);
#endif

// By the name of its Python class, documents that between them show every field of a result with
// each type that it can have. python/write_results.py makes the classes from these.
std::map<std::string, std::vector<std::string>> SampleDocuments();

}  // namespace partingest::python
