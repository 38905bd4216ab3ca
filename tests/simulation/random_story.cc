#include "simulation/random_story.h"

#include <array>
#include <random>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest::simulation {
namespace {

class RandomStory {
 public:
  RandomStory(uint64_t seed, Shape shape, Storage storage, Marks marks)
      : random_(seed),
        world_(shape, std::move(storage), marks, static_cast<Closing>(Below(4)), seed % 3 != 0),
        fenced_(marks != Marks::kNone),
        upkeep_(marks == Marks::kKept && seed % 2 == 0),
        has_id_(shape.has_id) {
    if (seed % 5 < 3) world_.ShareCommits();
  }

  absl::Status Play() {
    PARTINGEST_RETURN_IF_ERROR(DeliverOnTime());
    PARTINGEST_RETURN_IF_ERROR(CloseDuringARun());
    if (Below(2) == 0) PARTINGEST_RETURN_IF_ERROR(DeliverLate());
    if (upkeep_ && Below(2) == 0) return Retract(AnyKey());
    if (Below(4) != 0) return absl::OkStatus();
    const std::vector<std::string> keys = {AnyKey(), AnyKey()};
    Note(fmt::format("{} and {} expire", keys[0], keys[1]));
    return world_.Expire(keys);
  }

  const std::string& steps() const { return steps_; }

 private:
  enum class Producer { kWriting, kAboutToClose, kDone };

  absl::Status PlayRound() {
    for (int changes = Below(4); changes > 0; --changes) Change(AnyKey());
    if (Below(8) == 0) ChangeSettings();
    RunWorker();
    if (Below(8) == 0) {
      Note("a worker with a wrong layout");
      PARTINGEST_RETURN_IF_ERROR(world_.TryHarmfulSettings());
    }
    return world_.CheckTable();
  }

  absl::Status PlayRoundWithADayDenied() {
    const std::string day = PartitionOf(AnyKey());
    Note("deny " + day);
    world_.Deny(day);
    PARTINGEST_RETURN_IF_ERROR(PlayRound());
    Note("catch up beside it");
    PARTINGEST_RETURN_IF_ERROR(world_.CatchUpBesideDenial());
    world_.Deny("");
    return world_.CheckTable();
  }

  void ChangeSettings() {
    const int which = Below(4);
    Note(fmt::format("change setting {}", which));
    world_.ChangeSettings(which);
  }

  absl::Status DeliverOnTime() {
    for (int round = 0; round < 6; ++round) {
      PARTINGEST_RETURN_IF_ERROR(Below(8) == 0 ? PlayRoundWithADayDenied() : PlayRound());
      if (Below(4) == 0) {
        Note("catch up");
        PARTINGEST_RETURN_IF_ERROR(world_.CatchUp());
      }
    }
    return absl::OkStatus();
  }

  // With no sweep, a partition that completes too soon loses the last delivery for good.
  absl::Status CloseDuringARun() {
    producer_ = Producer::kAboutToClose;
    PARTINGEST_RETURN_IF_ERROR(PlayRound());
    if (producer_ != Producer::kDone) Close();
    PARTINGEST_RETURN_IF_ERROR(PlayRound());
    Note("finish");
    return world_.Finish();
  }

  // The sweep alone must find it, or the queue alone.
  absl::Status DeliverLate() {
    producer_ = Producer::kWriting;
    const bool swept = Below(2) == 0;
    if (swept) world_.SetSweep(1 + Below(3));
    watching_ = !swept;
    for (int round = 0; round < 3; ++round) PARTINGEST_RETURN_IF_ERROR(PlayRound());
    MendCorruptObjects();
    Note(swept ? "sweep" : "drain the queue");
    PARTINGEST_RETURN_IF_ERROR(swept ? world_.SweepUp() : world_.DrainQueue());
    return world_.Finish();
  }

  void Close() {
    Change(AnyKey());
    MendCorruptObjects();
    Note("the partitions close");
    world_.Close();
    producer_ = Producer::kDone;
  }

  absl::Status Retract(const std::string& key) {
    producer_ = Producer::kDone;
    return world_.Retract(key, [&](const auto& retract) {
      for (int tries = Below(3); tries > 0; --tries) {
        Note("retract " + key);
        ++depth_;
        Note(retract([&](const testing::Call& call) { return Decide(call, 15); }).ToString());
        --depth_;
      }
    });
  }

  void Erase(const Script& script) {
    const std::string value =
        has_id_ ? fmt::format("e{}", Below(8)) : fmt::format("p{:04}", 1 + Below(payloads_ + 1));
    Note("erase " + value);
    ++depth_;
    Note(world_.Erase(value, script).ToString());
    --depth_;
  }

  void MendCorruptObjects() {
    for (const auto& [name, key] : world_.model().keys()) {
      while (key.corrupt()) Write(name);
    }
  }

  // The standard distributions differ between libraries, and a seed must replay anywhere.
  int Below(size_t bound) { return static_cast<int>(random_() % bound); }

  void Note(std::string_view step) { steps_ += fmt::format("{:{}}{}\n", "", 2 * depth_, step); }

  // Few keys and few ids, so that they meet often.
  std::string AnyKey() {
    const char* day = Below(3) == 0 ? kFirstDay : kLastDay;
    return fmt::format("{}/{}.json", day, Below(3));
  }

  std::string NewPayload() { return fmt::format("p{:04}", ++payloads_); }

  Content NewContent() {
    Content content;
    for (int events = Below(5); events > 0; --events) {
      Event event{.id = fmt::format("e{}", Below(8)), .payload = NewPayload()};
      if (Below(4) != 0) event.sequence = Below(3);
      content.events.push_back(event);
    }
    content.has_reject = !content.events.empty() && Below(6) == 0;
    content.corrupt = Below(12) == 0;
    return content;
  }

  // Of the same size, so that only the version tells them apart.
  Content Corrected(Content content) {
    for (Event& event : content.events) event.payload = NewPayload();
    return content;
  }

  void Change(const std::string& name) {
    if (producer_ == Producer::kDone) return;
    const int kind = Below(8);
    if (kind > 1) return Write(name);
    kind == 0 ? world_.Delete(name) : world_.Touch(name);
    Note((kind == 0 ? "delete " : "touch ") + name);
  }

  // New content, a correction, or some that the key has had before.
  void Write(const std::string& name) {
    std::vector<Content>& history = histories_[name];
    const size_t choice =
        !history.empty() && Below(3) == 0 ? Below(history.size()) : history.size();
    if (choice == history.size()) {
      history.push_back(choice > 0 && Below(3) == 0 ? Corrected(history.back()) : NewContent());
    }
    world_.Put(name, history[choice], absl::Minutes(Below(3) - 1));
    Note(fmt::format("write {} with its content {}{}", name, choice,
                     history[choice].corrupt ? ", corrupt" : ""));
  }

  void RunWorker() {
    const int calm = std::array{15, 60, 1000}[Below(3)];
    const Script script = [&](const testing::Call& call) { return Decide(call, calm); };
    if (upkeep_ && Below(depth_ == 0 ? 10 : 2) == 0) Erase(script);
    const bool watch = Below(watching_ ? 1 : 12) == 0;
    std::vector<std::string> keys;
    if (!watch && Below(6) == 0) keys = {AnyKey(), AnyKey()};
    Note(keys.empty() ? (watch ? "watch" : "run") : fmt::format("ingest {} {}", keys[0], keys[1]));
    ++depth_;
    Note((watch ? world_.Watch(script) : world_.Run(script, keys).status()).ToString());
    --depth_;
  }

  // Trouble comes at one call in `calm`, and far more often around a commit.
  Fault Decide(const testing::Call& call, int calm) {
    if (producer_ == Producer::kAboutToClose && call.operation.starts_with("ObjectStore::") &&
        Below(8) == 0) {
      Close();
    }
    const bool critical = call.operation == "Sink::Commit" || call.operation == "Sink::Fence" ||
                          call.operation == "Ledger::Intend" || call.operation == "Ledger::Settle";
    if (Below(critical ? calm / 4 : calm) != 0) return Fault::kNone;
    const bool before = call.moment == testing::Call::kBefore;
    const auto note = [&](std::string_view what) {
      Note(fmt::format("{} {} {}: {}", before ? "before" : "after", call.operation, call.subject,
                       what));
    };
    if (fenced_ && before && call.operation == "Sink::Commit" && Below(2) == 0) {
      note("in flight");
      return Fault::kInFlight;
    }
    switch (Below(6)) {
      case 0:
        note("crash");
        return Fault::kCrash;
      case 1:
        note("error");
        return Fault::kError;
      case 2:
        note("the producer acts");
        Change(call.subject.ends_with(".json") ? std::string(call.subject) : AnyKey());
        break;
      case 3:
        note("what is in flight lands");
        world_.LandInFlight();
        break;
      case 4:
        note("the clock jumps");
        world_.MoveClock(absl::Minutes(Below(241) - 120));
        break;
      default:
        // Without marks nothing can stop a stalled worker's commit.
        if (!fenced_ || depth_ > 2) break;
        note("pause");
        Pause();
    }
    return Fault::kNone;
  }

  void Pause() {
    if (Below(4) != 0) {
      Note("leases expire");
      world_.ExpireLeases();
    }
    for (int changes = Below(3); changes > 0; --changes) Change(AnyKey());
    if (Below(8) == 0) ChangeSettings();
    RunWorker();
  }

  std::mt19937_64 random_;
  World world_;
  const bool fenced_;
  // Whether values are erased and a file is retracted.
  const bool upkeep_;
  const bool has_id_;
  std::map<std::string, std::vector<Content>> histories_;
  Producer producer_ = Producer::kWriting;
  bool watching_ = false;
  int payloads_ = 0;
  int depth_ = 0;
  std::string steps_;
};

}  // namespace

absl::Status PlayRandomStory(uint64_t seed, Shape shape, Storage storage, Marks marks) {
  RandomStory story(seed, shape, std::move(storage), marks);
  const absl::Status status = story.Play();
  return internal::Annotate(status, fmt::format("seed {} went\n{}and then", seed, story.steps()));
}

}  // namespace partingest::simulation
