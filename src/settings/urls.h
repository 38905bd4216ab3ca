#pragma once

#include <string>
#include <string_view>

namespace partingest {

// The text before the colon, in lower case, or nothing for a plain path.
std::string SchemeOf(std::string_view url);

// `path` below `folder`, unless it is absolute or either is empty.
std::string AnchorPath(std::string_view path, std::string_view folder);

// The same for a plain path and for the path in a file:, sqlite: or delta: URL.
std::string AnchorUrl(std::string_view url, std::string_view folder);

// Whether the ledger goes in this sink's database by default.
bool HoldsLedger(std::string_view sink_url);

// "sqlite:NAME.ledger.db", for a pipeline whose sink cannot hold a ledger.
std::string DefaultLedgerUrl(std::string_view name);

// A URL that is safe in a message: without its user, password and query.
std::string WithoutCredentials(std::string_view url);

}  // namespace partingest
