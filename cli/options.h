#pragma once

// Options that several commands share. Context acts on them.

#include <array>

#include "cli/command.h"

namespace partingest::cli {

inline constexpr Option kPipelineOption = {
    .name = "PIPELINE", .kind = Option::kText, .help = "The pipeline file", .required = true};

// For commands that go through ForEachPipeline.
inline constexpr Option kPipelinesOption = {.name = "PIPELINE",
                                            .kind = Option::kText,
                                            .help = "One or more pipeline files",
                                            .required = true,
                                            .repeats = true};

inline constexpr Option kForceOption = {.name = "--force",
                                        .help = "Override a refusal that names --force"};

inline constexpr Option kRequestRateOption = {"--requests-per-second", Option::kNumber, "N",
                                              "Limit requests to the store (default: 0, no limit)"};

inline constexpr Option kByteRateOption = {"--bytes-per-second", Option::kSize, "SIZE",
                                           "Limit reading, such as 20MB (default: 0, no limit)"};

// Every command takes these.
inline constexpr std::array<Option, 5> kCommonOptions = {{
    {"--json", Option::kFlag, "", "Print one JSON document, and nothing else, on stdout"},
    {"--now", Option::kTime, "TIME", "Act as at this RFC 3339 instant (default: the clock)"},
    {"--log", Option::kChoice, "text|json", "Log events on stderr (default: no log)"},
    {"--log-level", Option::kChoice, "debug|info|warning|error",
     "Log from this level up (default: info)"},
    {.name = "--verbose", .help = "The same as --log-level debug", .letter = "-v"},
}};

}  // namespace partingest::cli
