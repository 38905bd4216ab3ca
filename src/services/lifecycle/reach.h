#pragma once

// Which of a pipeline's files an action's prefixes and suffixes take in.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "partingest/layout.h"
#include "partingest/options.h"
#include "services/lifecycle/form.h"

namespace partingest::lifecycle {

// What every key of the source starts with, below its root.
std::string FixedStartOf(const SourceOptions& source);

// The actions that can take in files of the source, which is at `root` as rules spell it. If a
// prefix names a time in the past, such as "dt=2019-", `days` is raised to the age of that time.
std::vector<Action> ActionsOnSource(const std::vector<Action>& actions, const SourceOptions& source,
                                    const Layout& layout, const std::string& root, absl::Time now);

bool ActsOnTable(const Action& action, std::string_view root);

}  // namespace partingest::lifecycle
