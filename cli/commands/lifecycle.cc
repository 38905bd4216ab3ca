#include "partingest/lifecycle.h"

#include <cmath>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "base/span_text.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/options.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "partingest/pipeline_file.h"

namespace partingest::cli {
namespace {

// A duration, or years. Those are rounded up, so that "7y" is never less than seven calendar years.
absl::StatusOr<absl::Duration> ParseAge(const std::string& text) {
  int years = 0;
  if (text.ends_with('y') && absl::SimpleAtoi(text.substr(0, text.size() - 1), &years) &&
      years >= 0) {
    return absl::Hours(24) * std::ceil(years * 365.25);
  }
  absl::StatusOr<absl::Duration> age = ParseDuration(text);
  if (age.ok()) return age;
  return absl::InvalidArgumentError(fmt::format(R"("{}" is not an age such as 30d or 7y)", text));
}

absl::StatusOr<std::string> ReadRulesFile(const std::string& path) {
  // Far more than the 1,000 rules that S3 allows.
  constexpr size_t kLargest = size_t{8} << 20;
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::istream& in = path == "-" ? std::cin : file;
  std::string text(kLargest, '\0');
  in.read(text.data(), kLargest);
  if (!in.eof() || in.bad()) {
    return absl::InvalidArgumentError(
        fmt::format("--rules: {} cannot be read, or is over 8 MiB", path));
  }
  text.resize(in.gcount());
  return text;
}

absl::StatusOr<LifecycleRequest> LifecycleRequestFrom(const Arguments& arguments) {
  LifecycleRequest request{.of_table = arguments.Text("--bucket") == "table",
                           .provider = arguments.Text("--provider")};
  for (const auto& [flag, age] : {std::pair{"--cool", &request.cool},
                                  {"--archive", &request.archive},
                                  {"--expire", &request.expire},
                                  {"--backfill", &request.backfill}}) {
    if (!arguments.Has(flag)) continue;
    const absl::StatusOr<absl::Duration> parsed = ParseAge(arguments.Text(flag));
    if (!parsed.ok()) return internal::Annotate(parsed.status(), flag);
    *age = *parsed;
  }
  if (arguments.Has("--rules")) {
    PARTINGEST_ASSIGN_OR_RETURN(request.present_rules, ReadRulesFile(arguments.Text("--rules")));
  }
  return request;
}

std::vector<std::string> AdviceLines(const LifecycleAdvice& advice, const SourceOptions& source) {
  std::vector<std::string> lines;
  lines.reserve(advice.warnings.size() + advice.notes.size() + 2);
  for (const LifecycleWarning& warning : advice.warnings) {
    lines.push_back("warning: " + warning.message);
  }
  for (const std::string& note : advice.notes) lines.push_back("note: " + note);
  if (advice.retention && source.retention && source.retention <= advice.retention) {
    lines.push_back(fmt::format("source.retention fits, and could be up to {}.",
                                FormatSpan(*advice.retention)));
  } else if (advice.retention) {
    lines.push_back(fmt::format(R"(Set source.retention to "{}".)", FormatSpan(*advice.retention)));
  }
  if (advice.rules.empty() && advice.warnings.empty()) lines.emplace_back("No warnings.");
  return lines;
}

absl::StatusOr<ExitCode> ShowLifecycle(Context& context) {
  const Arguments& arguments = context.arguments();
  PARTINGEST_ASSIGN_OR_RETURN(const LifecycleRequest request, LifecycleRequestFrom(arguments));
  PARTINGEST_ASSIGN_OR_RETURN(
      const PipelineOptions options,
      context.registry().LoadPipelineFile(arguments.Text(kPipelineOption.name)));
  PARTINGEST_ASSIGN_OR_RETURN(
      const LifecycleAdvice advice,
      AdviseOnLifecycle(options, request, arguments.Time("--now").value_or(absl::Now())));

  Console& console = context.console();
  if (context.json()) {
    console.Print(ToJson(advice) + '\n');
  } else if (advice.rules.empty()) {
    for (const std::string& line : AdviceLines(advice, options.source)) {
      console.Print(Printable(line) + '\n');
    }
  } else {
    // Stdout is the file to apply.
    console.Print(advice.rules + '\n');
    for (const std::string& line : AdviceLines(advice, options.source)) console.Tell(line);
  }
  return advice.warnings.empty() ? ExitCode::kDone : ExitCode::kNeedsPerson;
}

}  // namespace

Command LifecycleCommand() {
  return {
      .name = "lifecycle",
      .summary = "Write or check a bucket's rules for archiving and deleting files",
      .details =
          "Given ages, prints lifecycle rules for the source's files, for you to apply. Given the "
          "bucket's present rules, warns where they archive or delete files that the pipeline or "
          "its lake table still needs, and exits 1. Given both, prints the present rules with the "
          "new ones. It also gives the source.retention that fits. It never contacts the bucket.",
      .options =
          {
              kPipelineOption,
              {"--cool", Option::kText, "AGE", "Move files to a cheaper class then, such as 30d"},
              {"--archive", Option::kText, "AGE", "Archive them then"},
              {"--expire", Option::kText, "AGE", "Delete them then, such as 7y"},
              {"--rules", Option::kText, "FILE", "The present rules as JSON; - reads stdin"},
              {"--backfill", Option::kText, "AGE",
               "How far back a backfill must reach (default: to source.start, within "
               "source.retention)"},
              {"--bucket", Option::kChoice, "source|table",
               "Whose bucket the rules are for (default: source)"},
              {"--provider", Option::kChoice, "s3|gcs|azure",
               "The form of the rules (default: by the bucket's URL)"},
          },
      .examples = {"lifecycle pipeline.json --cool 30d --archive 180d --expire 7y > rules.json",
                   "lifecycle pipeline.json --rules present.json --backfill 1y"},
      .run = ShowLifecycle,
  };
}

}  // namespace partingest::cli
