#pragma once

#include <map>
#include <string>
#include <string_view>

#include "partingest/registry.h"

namespace partingest {

// Applies the rules that a registry has for its schemes, which outlive this.
class Schemes {
 public:
  explicit Schemes(const std::map<std::string, SchemeRules>& rules) : rules_(rules) {}

  // `url` with its path, if it has a relative one, below `folder`.
  std::string Anchor(std::string_view url, std::string_view folder) const;

  // `ledger.url`, or its default.
  std::string LedgerUrl(const PipelineOptions& options) const;

  bool HoldsLedger(std::string_view sink_url) const;

 private:
  SchemeRules RulesOf(const std::string& scheme) const;

  const std::map<std::string, SchemeRules>& rules_;
};

}  // namespace partingest
