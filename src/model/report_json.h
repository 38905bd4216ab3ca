#pragma once

#include "base/json_output.h"
#include "partingest/report.h"

namespace partingest {

JsonOutput FailureJson(const Failure& failure);

// ToJson's document, for those that extend it.
JsonOutput ReportJson(const Report& report);

}  // namespace partingest
