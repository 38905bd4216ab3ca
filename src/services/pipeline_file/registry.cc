#include "partingest/registry.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/guarded.h"
#include "base/nearest_name.h"
#include "base/status.h"
#include "base/urls.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "services/pipeline_file/schemes.h"

namespace partingest {
namespace {

std::string StoreSchemeOf(std::string_view url) {
  const std::string scheme = SchemeOf(url);
  return scheme.empty() ? "file" : scheme;
}

// Of the URL, messages give only the scheme: the rest may hold a password.
template <typename Factory>
absl::StatusOr<const Factory*> FindFactory(const std::map<std::string, Factory>& factories,
                                           std::string_view setting, std::string_view url) {
  if (url.empty()) return absl::InvalidArgumentError(fmt::format("{}: is required", setting));
  const std::string scheme = SchemeOf(url);
  const auto found = factories.find(StoreSchemeOf(url));
  if (found != factories.end()) return &found->second;

  std::vector<std::string_view> known;
  known.reserve(factories.size());
  for (const auto& entry : factories) known.emplace_back(entry.first);
  const std::string problem =
      scheme.empty()
          ? "it names no scheme, which is the text before a colon"
          : fmt::format(R"(the scheme "{}" is unknown: this build lacks its adapter, or has not )"
                        "registered it",
                        scheme);
  const std::string advice = scheme.empty() ? "" : DidYouMean(scheme, known);
  if (known.empty()) known.emplace_back("none");
  return absl::InvalidArgumentError(fmt::format("{}: {} (known schemes: {}){}", setting, problem,
                                                fmt::join(known, ", "), advice));
}

}  // namespace

void Registry::AddStore(const std::string& scheme, StoreFactory factory) {
  stores_[absl::AsciiStrToLower(scheme)] = std::move(factory);
}

void Registry::AddLedger(const std::string& scheme, LedgerFactory factory) {
  ledgers_[absl::AsciiStrToLower(scheme)] = std::move(factory);
}

void Registry::AddSink(const std::string& scheme, SinkFactory factory) {
  sinks_[absl::AsciiStrToLower(scheme)] = std::move(factory);
}

void Registry::AddQueue(const std::string& scheme, QueueFactory factory) {
  queues_[absl::AsciiStrToLower(scheme)] = std::move(factory);
}

void Registry::AddEventParser(const std::string& scheme, EventParser parser) {
  event_parsers_[absl::AsciiStrToLower(scheme)] = std::move(parser);
}

void Registry::AddFormat(Format format) {
  std::erase_if(formats_, [&](const Format& earlier) { return earlier.name == format.name; });
  formats_.push_back(std::move(format));
}

void Registry::SetSchemeRules(const std::string& scheme, SchemeRules rules) {
  rules_[absl::AsciiStrToLower(scheme)] = rules;
}

absl::StatusOr<std::shared_ptr<ObjectStore>> Registry::OpenStore(
    const SourceOptions& source) const {
  PARTINGEST_ASSIGN_OR_RETURN(const StoreFactory* open,
                              FindFactory(stores_, "source.url", source.url));
  return Guarded("an adapter's factory", [&] { return (*open)(source.url, source.options); });
}

absl::StatusOr<std::shared_ptr<Sink>> Registry::OpenSink(const SinkOptions& sink) const {
  PARTINGEST_ASSIGN_OR_RETURN(const SinkFactory* open, FindFactory(sinks_, "sink.url", sink.url));
  return Guarded("an adapter's factory", [&] { return (*open)(sink, *this); });
}

absl::StatusOr<std::shared_ptr<Ledger>> Registry::OpenLedger(const PipelineOptions& options) const {
  const LedgerOptions ledger{.url = Schemes(rules_).LedgerUrl(options)};
  PARTINGEST_ASSIGN_OR_RETURN(const LedgerFactory* open,
                              FindFactory(ledgers_, "ledger.url", ledger.url));
  return Guarded("an adapter's factory", [&] { return (*open)(ledger); });
}

absl::StatusOr<std::shared_ptr<Queue>> Registry::OpenQueue(const QueueOptions& queue,
                                                           const SourceOptions& source) const {
  if (queue.url.empty()) return absl::InvalidArgumentError("the queue's URL is empty");
  const std::string scheme = SchemeOf(queue.url);
  const bool of_the_cloud = scheme.empty() || scheme == "http" || scheme == "https";
  if (of_the_cloud && !queues_.contains(StoreSchemeOf(source.url))) {
    return absl::InvalidArgumentError(fmt::format(
        R"(no queue serves a source with the scheme "{}": a queue needs a source in S3, GCS or )"
        "Azure, and a build with the s3, pubsub or azure adapter to match",
        StoreSchemeOf(source.url)));
  }
  PARTINGEST_ASSIGN_OR_RETURN(
      const QueueFactory* open,
      FindFactory(queues_, "the queue's URL", of_the_cloud ? source.url : queue.url));
  return Guarded("an adapter's factory", [&] { return (*open)(queue, source); });
}

EventParser Registry::FindEventParser(const SourceOptions& source) const {
  const auto found = event_parsers_.find(StoreSchemeOf(source.url));
  return found == event_parsers_.end() ? EventParser() : found->second;
}

}  // namespace partingest
