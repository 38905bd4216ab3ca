#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/pipeline.h"
#include "partingest/queue.h"

namespace partingest {

// What a pipeline file needs to know about the URLs of one scheme.
struct SchemeRules {
  // What follows the colon. A relative path is taken from the pipeline file's folder.
  enum Target { kOpaque, kPath, kPathOrUrl };

  Target target = kOpaque;
  // A sink at such a URL also holds the ledger, unless `ledger.url` is set.
  bool holds_ledger = false;
};

// Finds adapters by URL scheme, for programs that take their settings from a pipeline file. It
// starts empty: each adapter has a Register function, and a team adds its own the same way.
//
// Fill it on one thread; the const methods are then thread-safe. Opening does no I/O. An unknown
// scheme is kInvalidArgument, and the message lists the known ones.
class Registry {
 public:
  using StoreFactory = std::function<absl::StatusOr<std::shared_ptr<ObjectStore>>(
      const std::string& url, const AdapterOptions& options)>;
  using LedgerFactory =
      std::function<absl::StatusOr<std::shared_ptr<Ledger>>(const LedgerOptions& ledger)>;
  // A sink that keeps its table in a store opens that through `registry`, during the call.
  using SinkFactory = std::function<absl::StatusOr<std::shared_ptr<Sink>>(
      const SinkOptions& sink, const Registry& registry)>;
  // `source` is the store whose events the queue carries, and may lend it credentials.
  using QueueFactory = std::function<absl::StatusOr<std::shared_ptr<Queue>>(
      const QueueOptions& queue, const SourceOptions& source)>;

  // `scheme` is the text before the colon. A plain path has the scheme "file". A later factory
  // replaces an earlier one.
  void AddStore(const std::string& scheme, StoreFactory factory);
  void AddLedger(const std::string& scheme, LedgerFactory factory);
  void AddSink(const std::string& scheme, SinkFactory factory);
  // A queue is normally found by its own URL's scheme, such as "kafka". But clouds name their
  // queues by https URLs or plain names. So a queue with such a name, or an http URL, is found by
  // the scheme of its source: "s3" for SQS.
  void AddQueue(const std::string& scheme, QueueFactory factory);
  // For the events of the stores with that scheme, whichever queue carries them.
  void AddEventParser(const std::string& scheme, EventParser parser);
  void AddFormat(Format format);
  void SetSchemeRules(const std::string& scheme, SchemeRules rules);

  // As in pipeline_file.h, under the rules of this registry's schemes.
  absl::StatusOr<PipelineOptions> LoadPipelineFile(const std::string& path) const;
  absl::StatusOr<PipelineOptions> ParsePipelineFile(std::string_view text,
                                                    const std::string& folder) const;

  absl::StatusOr<std::shared_ptr<ObjectStore>> OpenStore(const SourceOptions& source) const;
  absl::StatusOr<std::shared_ptr<Sink>> OpenSink(const SinkOptions& sink) const;
  // Without `ledger.url`: the sink's URL if that holds a ledger, else sqlite:NAME.ledger.db.
  absl::StatusOr<std::shared_ptr<Ledger>> OpenLedger(const PipelineOptions& options) const;

  // Opens the store, the sink and the ledger, and makes a pipeline of them with this registry's
  // formats.
  absl::StatusOr<Pipeline> OpenPipeline(const PipelineOptions& options, Host host = {}) const;

  // These give WatchOptions::queue and WatchOptions::parse_event. The parser is empty if none was
  // added for the source's scheme, and Watch then uses its built-in one.
  absl::StatusOr<std::shared_ptr<Queue>> OpenQueue(const QueueOptions& queue,
                                                   const SourceOptions& source) const;
  EventParser FindEventParser(const SourceOptions& source) const;

  const std::vector<Format>& formats() const { return formats_; }

 private:
  std::map<std::string, StoreFactory> stores_;
  std::map<std::string, LedgerFactory> ledgers_;
  std::map<std::string, SinkFactory> sinks_;
  std::vector<Format> formats_;
  std::map<std::string, SchemeRules> rules_;
  std::map<std::string, QueueFactory> queues_;
  std::map<std::string, EventParser> event_parsers_;
};

}  // namespace partingest
