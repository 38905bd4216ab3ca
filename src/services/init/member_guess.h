#pragma once

#include <string>
#include <vector>

#include "services/init/record_sample.h"

namespace partingest {

// Files of archives, or sheets of workbooks, that have much the same header.
struct MemberKind {
  // That of its largest member, without the ending.
  std::string name;
  std::vector<std::string> globs;
  std::vector<std::string> paths;
};

// The kind with the largest member comes first.
std::vector<MemberKind> FindMemberKinds(const RecordSample& sample);

}  // namespace partingest
