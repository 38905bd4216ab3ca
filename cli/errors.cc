#include "cli/errors.h"

#include <exception>

#include "base/status.h"
#include "cli/text.h"
#include "fmt/format.h"

namespace partingest::cli {

ExitCode PrintError(const absl::Status& error, bool json, Console& console) {
  console.Tell(fmt::format("partingest: {}", internal::Message(error)));
  // A command that had begun its document has ended it too.
  if (json && !console.printed()) {
    console.Print(fmt::format("{{\"error\":{},\"code\":\"{}\"}}\n",
                              JsonString(internal::Message(error)),
                              absl::StatusCodeToString(error.code())));
  }
  const bool usage = absl::IsInvalidArgument(error) || absl::IsFailedPrecondition(error);
  return usage ? ExitCode::kBadUsage : ExitCode::kFault;
}

ExitCode Attempt(absl::FunctionRef<absl::StatusOr<ExitCode>()> command, bool json,
                 Console& console) {
  absl::StatusOr<ExitCode> result;
  try {
    result = command();
  } catch (const std::exception& exception) {  // Such as running out of memory.
    result = absl::InternalError(exception.what());
  }
  return result.ok() ? *result : PrintError(result.status(), json, console);
}

}  // namespace partingest::cli
