#include "partingest/testing/ledger_conformance.h"

#include <atomic>
#include <map>
#include <set>
#include <thread>

#include "conformance/ledger_probe.h"

namespace partingest::testing {

// Defined here so that whoever instantiates the suite links this file, and with it the tests.
LedgerUnderTest::LedgerUnderTest(std::function<Connect()> new_storage)
    : new_storage_(std::move(new_storage)) {}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(LedgerConformance);

namespace ledger_suite {

using Names = LedgerProbe::Names;
using Notes = std::map<std::string, std::string>;

constexpr absl::Time kNow = LedgerProbe::kNow;
constexpr absl::Time kExpiry = LedgerProbe::kExpiry;
constexpr absl::Duration kTick = absl::Microseconds(1);

void ExpectEnded(const LedgerProbe& ledger, const Lease& lease) {
  const LedgerUpdate update{.objects = {{"stale", "1"}}};
  EXPECT_ERROR(ledger->Renew(lease, kExpiry + absl::Hours(9)), kAborted);
  EXPECT_ERROR(ledger->Record(lease, update), kAborted);
  EXPECT_ERROR(ledger->Intend(lease, 1, update), kAborted);
  EXPECT_ERROR(ledger->Settle(lease), kAborted);
  EXPECT_ERROR(ledger->Drop(lease), kAborted);
  EXPECT_OK(ledger->Release(lease));
}

// Runs `work` on four threads, which share two handles.
void Race(const LedgerProbe& ledger, const std::function<void(Ledger&, int)>& work) {
  const std::vector handles = {ledger.Connect(), ledger.Connect()};
  std::vector<std::jthread> threads(4);
  for (int i = 0; i < 4; ++i) threads[i] = std::jthread([&, i] { work(*handles[i % 2], i); });
}

TEST_P(LedgerConformance, StartsEmpty) {
  const LedgerProbe ledger(GetParam());
  EXPECT_EQ(ledger.Labels(), Names{});
  EXPECT_EQ(ledger.Objects(), Names{});
  EXPECT_EQ(ledger.Rejects(), Names{});
  EXPECT_EQ(Checked(ledger->GetNotes("p", "")), Notes{});
  const std::vector<std::string_view> keys = {"a", "b"};
  EXPECT_EQ(Checked(ledger->FindObjects("p", "d", keys)),
            std::vector<std::optional<ObjectRecord>>(2));
  ExpectEnded(ledger, {"p", "d", 1});
  EXPECT_OK(ledger->Forget("p"));
  EXPECT_EQ(ledger.Labels(), Names{});
}

TEST_P(LedgerConformance, KeepsADigestAndALoadTimeExactlyOrNotAtAll) {
  const LedgerProbe ledger(GetParam());
  const Lease lease = ledger.Take();
  ledger.Commit(lease, 1, {.objects = {{.key = "k", .version = "1", .digest = 7}}});
  ledger.Commit(
      lease, 2,
      {.objects = {
           {.key = "k", .version = "2", .digest = ~uint64_t{1}, .loaded_at = LedgerProbe::kNow}}});
  const auto found = Checked(ledger->ListObjects("p", {.partition = "d"}));
  ASSERT_EQ(found.size(), 1U);
  EXPECT_TRUE(found[0].digest == ~uint64_t{1} || found[0].digest == 0) << found[0].digest;
  EXPECT_EQ(found[0].loaded_at.value_or(LedgerProbe::kNow), LedgerProbe::kNow);
}

TEST_P(LedgerConformance, AcquireAddsAnUnseenPartition) {
  const LedgerProbe ledger(GetParam());
  const Lease lease = ledger.Take();
  EXPECT_EQ(lease.pipeline, "p");
  EXPECT_EQ(lease.partition, "d");
  EXPECT_EQ(ledger.Partition(), PartitionRecord{.label = "d"});
}

TEST_P(LedgerConformance, ALiveLeaseExcludesOthersFromItsPartitionOnly) {
  const LedgerProbe ledger(GetParam());
  const Lease lease = ledger.Take();
  const auto other = ledger.Connect();
  EXPECT_ERROR(ledger->Acquire("p", "d", kNow, kExpiry), kAlreadyExists);
  EXPECT_ERROR(other->Acquire("p", "d", kExpiry - kTick, kExpiry), kAlreadyExists);
  EXPECT_OK(other->Acquire("p", "e", kNow, kExpiry));
  EXPECT_OK(other->Acquire("q", "d", kNow, kExpiry));
  EXPECT_OK(ledger->Record(lease, {}));
}

TEST_P(LedgerConformance, ReleaseEndsALeaseAndLeavesItsIntent) {
  const LedgerProbe ledger(GetParam());
  const Lease first = ledger.Take();
  ASSERT_OK(ledger->Intend(first, 1, {.objects = {{"a", "1"}}}));
  ASSERT_OK(ledger->Release(first));
  ExpectEnded(ledger, first);
  const Lease second = ledger.Take();
  EXPECT_NE(second.token, first.token);
  EXPECT_EQ(ledger.Partition().pending_commit, 1);
  ASSERT_OK(ledger->Settle(second));
  EXPECT_EQ(ledger.Objects(), Names{"a@1"});
}

TEST_P(LedgerConformance, AnExpiredLeaseStandsUntilItIsSuperseded) {
  const LedgerProbe ledger(GetParam());
  ASSERT_OK_AND_ASSIGN(const Lease stalled,
                       ledger->Acquire("p", "d", absl::UnixEpoch(), absl::UnixEpoch() + kTick));
  ASSERT_OK(ledger->Intend(stalled, 1, {}));
  const auto other = ledger.Connect();
  ASSERT_OK(other->Acquire("p", "d", absl::UnixEpoch() + kTick, kExpiry));
  const PartitionRecord before = ledger.Partition();
  ExpectEnded(ledger, stalled);
  EXPECT_EQ(ledger.Partition(), before);
  // The stale Release and Renew did nothing to the new lease.
  EXPECT_ERROR(ledger->Acquire("p", "d", kNow, kExpiry), kAlreadyExists);
  EXPECT_OK(ledger->Acquire("p", "d", kExpiry, kExpiry));
}

TEST_P(LedgerConformance, RenewMovesTheExpiry) {
  const LedgerProbe ledger(GetParam());
  const absl::Time later = kExpiry + absl::Hours(1);
  ASSERT_OK(ledger->Renew(ledger.Take(), later));
  EXPECT_ERROR(ledger->Acquire("p", "d", later - kTick, later), kAlreadyExists);
  EXPECT_OK(ledger->Acquire("p", "d", later, later));
}

TEST_P(LedgerConformance, ALeaseDiesWithItsHandleAndNoOther) {
  LedgerProbe ledger(GetParam());
  const auto survivor = ledger.Connect();
  ASSERT_OK(survivor->Acquire("p", "kept", kNow, kExpiry));
  const Lease dead = ledger.Take();
  ledger.Reconnect();
  // A new handle that takes the old one's place does not bring its leases back to life.
  ledger.Take("another");
  EXPECT_OK(survivor->Acquire("p", "d", kNow, kExpiry));
  ExpectEnded(ledger, dead);
  EXPECT_ERROR(ledger->Acquire("p", "kept", kNow, kExpiry), kAlreadyExists);
}

TEST_P(LedgerConformance, KeepsEveryFieldAndByte) {
  LedgerProbe ledger(GetParam());
  const std::string odd("'\"\\%_;--\xff\xc3\0 \n\xc3\xa9", 15);
  const ObjectRecord object{.key = "k" + odd,
                            .version = "v" + odd,
                            .state = ObjectState::kDismissed,
                            .size = int64_t{1} << 50,
                            .modified = absl::FromUnixMicros(-1'234'567),
                            .rank_time = kNow + kTick,
                            .records = int64_t{1} << 40,
                            .rejects = 3,
                            .misplaced = 4,
                            .late = true,
                            .settings = 0xfffffffe,
                            .reason = "r" + odd};
  const ObjectRecord numeric{.key = "007", .version = "1e3"};
  const Reject reject{object.key, object.version, int64_t{1} << 40, odd,
                      odd + std::string(1 << 20, 'x')};
  const Reject blank{.key = "007", .row = 1};
  ledger.Commit(ledger.Take(), 1,
                {.objects = {object, numeric}, .rejects = {reject, blank}, .summary = odd});
  ASSERT_OK(ledger->SwapNote("p", "n", "", odd));
  ledger.Reconnect();
  EXPECT_EQ(Checked(ledger->ListObjects("p", {.partition = "d"})), (std::vector{numeric, object}));
  EXPECT_EQ(Checked(ledger->ListRejects("p", {.partition = "d"})), (std::vector{blank, reject}));
  const std::vector<std::string_view> keys = {object.key, "7", "007", "k", object.key};
  EXPECT_EQ(Checked(ledger->FindObjects("p", "d", keys)),
            (std::vector<std::optional<ObjectRecord>>{object, {}, numeric, {}, object}));
  EXPECT_EQ(ledger.Partition().summary, odd);
  EXPECT_EQ(Checked(ledger->GetNotes("p", "")), (Notes{{"n", odd}}));
}

TEST_P(LedgerConformance, RecordAppliesAtOnceAndGivesNoRevision) {
  const LedgerProbe ledger(GetParam());
  ASSERT_OK(ledger->Record(ledger.Take(), {.objects = {{"a", "1"}},
                                           .rejects = {{"a", "1", 2}},
                                           .state = PartitionState::kFailed,
                                           .summary = "s"}));
  EXPECT_EQ(ledger.Partition(), (PartitionRecord{"d", PartitionState::kFailed, "s"}));
  EXPECT_EQ(ledger.Objects(), Names{"a@1"});
  EXPECT_EQ(ledger.Rejects(), Names{"a@1#2"});
  EXPECT_EQ(Checked(ledger.Connect()->ListObjects("p", {.partition = "d"})).size(), 1U);
}

TEST_P(LedgerConformance, AnObjectReplacesItsKeysRecordAndRejects) {
  const LedgerProbe ledger(GetParam());
  const Lease lease = ledger.Take();
  ledger.Commit(lease, 1,
                {.objects = {{"a", "1"}, {"b", "1"}, {"c", "1"}},
                 .rejects = {{"a", "1", 1}, {"a", "1", 2}, {"b", "1", 1}, {"c", "1", 1}}});
  ledger.Commit(lease, 2, {.objects = {{"a", "2"}}, .rejects = {{"a", "2", 2}}});
  ASSERT_OK(ledger->Record(lease, {.objects = {{"c", "2"}}}));
  EXPECT_EQ(ledger.Objects(), (Names{"a@2", "b@1", "c@2"}));
  EXPECT_EQ(ledger.Rejects(), (Names{"a@2#2", "b@1#1"}));
}

TEST_P(LedgerConformance, ClearLoadedSparesFailuresAndOtherPartitions) {
  const LedgerProbe ledger(GetParam());
  const Lease lease = ledger.Take();
  const LedgerUpdate first{.objects = {{"bad", "1", ObjectState::kBadContent},
                                       {"dismissed", "1", ObjectState::kDismissed},
                                       {"loaded", "1"}},
                           .rejects = {{"bad", "1", 1}, {"loaded", "1", 1}}};
  ledger.Commit(lease, 1, first);
  ledger.Commit(ledger.Take("e"), 1, first);
  ledger.Commit(lease, 2, {.clear_loaded = true, .objects = {{"new", "1"}}});
  EXPECT_EQ(ledger.Objects(), (Names{"bad@1", "dismissed@1", "new@1"}));
  EXPECT_EQ(ledger.Rejects(), Names{"bad@1#1"});
  ASSERT_OK(ledger->Record(lease, {.clear_loaded = true}));
  EXPECT_EQ(ledger.Objects(), (Names{"bad@1", "dismissed@1"}));
  EXPECT_EQ(ledger.Objects({.partition = "e"}).size(), 3U);
  EXPECT_EQ(ledger.Rejects({.partition = "e"}).size(), 2U);
}

TEST_P(LedgerConformance, AnIntentIsDurableAndUnseenUntilItIsSettled) {
  LedgerProbe ledger(GetParam());
  ASSERT_OK(ledger->Intend(ledger.Take(), 7,
                           {.objects = {{.key = "a", .version = "1", .rejects = 1},
                                        {"b", "1", ObjectState::kUnreadable}},
                            .rejects = {{"a", "1", 1}},
                            .state = PartitionState::kComplete,
                            .summary = "s"}));
  ledger.Reconnect();
  EXPECT_EQ(ledger.Partition(),
            (PartitionRecord{.label = "d", .last_commit = 7, .pending_commit = 7}));
  for (const auto filter : {ObjectQuery::kAll, ObjectQuery::kFailed, ObjectQuery::kWithRejects}) {
    EXPECT_EQ(ledger.Objects({"d", filter}), Names{});
  }
  EXPECT_EQ(ledger.Rejects(), Names{});
  const std::vector<std::string_view> keys = {"a"};
  EXPECT_EQ(Checked(ledger->FindObjects("p", "d", keys)),
            std::vector<std::optional<ObjectRecord>>(1));

  ASSERT_OK(ledger->Settle(ledger.Take()));
  const PartitionRecord settled = ledger.Partition();
  EXPECT_GT(settled.revision, 0);
  EXPECT_EQ(settled,
            (PartitionRecord{"d", PartitionState::kComplete, "s", settled.revision, 7, 7}));
  EXPECT_EQ(ledger.Objects(), (Names{"a@1", "b@1"}));
  EXPECT_EQ(ledger.Rejects(), Names{"a@1#1"});
}

TEST_P(LedgerConformance, ThePartsOfAnIntentAddUpInAnyOrder) {
  const LedgerProbe ledger(GetParam());
  const Lease lease = ledger.Take();
  ledger.Commit(lease, 1, {.objects = {{"old", "1"}}});
  ASSERT_OK(ledger->Intend(lease, 2, {.objects = {{"a", "1"}}, .rejects = {{"b", "1", 5}}}));
  ASSERT_OK(ledger->Intend(lease, 2, {.clear_loaded = true, .summary = "early"}));
  const LedgerUpdate last{.objects = {{"b", "1"}},
                          .rejects = {{"a", "1", 3}},
                          .state = PartitionState::kComplete,
                          .summary = "last"};
  ASSERT_OK(ledger->Intend(lease, 2, last));
  ledger.Commit(lease, 2, last);  // Again, as after a lost answer.
  EXPECT_EQ(ledger.Objects(), (Names{"a@1", "b@1"}));
  EXPECT_EQ(ledger.Rejects(), (Names{"a@1#3", "b@1#5"}));
  EXPECT_EQ(ledger.Partition().state, PartitionState::kComplete);
  EXPECT_EQ(ledger.Partition().summary, "last");
}

TEST_P(LedgerConformance, CommitNumbersOnlyRiseAndOneIsPendingAtATime) {
  const LedgerProbe ledger(GetParam());
  const Lease lease = ledger.Take();
  const LedgerUpdate refused{.objects = {{"refused", "1"}}};
  EXPECT_ERROR(ledger->Intend(lease, 0, refused), kFailedPrecondition);
  ASSERT_OK(ledger->Intend(lease, 5, {}));
  EXPECT_ERROR(ledger->Intend(lease, 4, refused), kFailedPrecondition);
  EXPECT_ERROR(ledger->Intend(lease, 6, refused), kFailedPrecondition);
  EXPECT_ERROR(ledger->Record(lease, refused), kFailedPrecondition);
  ASSERT_OK(ledger->Settle(lease));
  EXPECT_ERROR(ledger->Intend(lease, 5, refused), kFailedPrecondition);
  ASSERT_OK(ledger->Intend(lease, 6, {}));
  ASSERT_OK(ledger->Drop(lease));
  EXPECT_ERROR(ledger->Intend(lease, 6, refused), kFailedPrecondition);
  EXPECT_EQ(ledger.Objects(), Names{});
}

TEST_P(LedgerConformance, DropLeavesOnlyTheCommitNumber) {
  const LedgerProbe ledger(GetParam());
  const Lease lease = ledger.Take();
  ledger.Commit(lease, 1, {.objects = {{"a", "1"}}, .rejects = {{"a", "1", 1}}});
  PartitionRecord expected = ledger.Partition();
  ASSERT_OK(
      ledger->Intend(lease, 2, {true, {{"a", "2"}}, {{"a", "2", 2}}, PartitionState::kEmpty}));
  ASSERT_OK(ledger->Drop(lease));
  // With no intent these do nothing.
  ASSERT_OK(ledger->Drop(lease));
  ASSERT_OK(ledger->Settle(lease));
  expected.last_commit = 2;
  EXPECT_EQ(ledger.Partition(), expected);
  ledger.Commit(lease, 3);
  EXPECT_EQ(ledger.Objects(), Names{"a@1"});
  EXPECT_EQ(ledger.Rejects(), Names{"a@1#1"});
}

TEST_P(LedgerConformance, SelectsPartitions) {
  const LedgerProbe ledger(GetParam());
  ledger.Commit(ledger.Take("03"), 1, {.state = PartitionState::kComplete});
  ledger.Commit(ledger.Take("01"), 1, {.state = PartitionState::kOpen});
  ledger.Commit(ledger.Take("05"), 1, {.state = PartitionState::kFailed});
  ASSERT_OK(ledger->Record(ledger.Take("02"), {.state = PartitionState::kEmpty}));
  const Lease reopened = ledger.Take("04");
  ASSERT_OK(ledger->Record(reopened, {.state = PartitionState::kComplete}));
  ASSERT_OK(ledger->Intend(reopened, 1, {}));
  ledger.Take("06");

  EXPECT_EQ(ledger.Labels(), (Names{"01", "02", "03", "04", "05", "06"}));
  EXPECT_EQ(ledger.Labels({.first = "02", .last = "04"}), (Names{"02", "03", "04"}));
  EXPECT_EQ(ledger.Labels({.first = "05"}), (Names{"05", "06"}));
  EXPECT_EQ(ledger.Labels({.last = "01"}), Names{"01"});
  EXPECT_EQ(ledger.Labels({.first = "04", .last = "02"}), Names{});
  EXPECT_EQ(ledger.Labels({.limit = 2}), (Names{"01", "02"}));
  EXPECT_EQ(ledger.Labels({.unfinished = true}), (Names{"01", "04", "05", "06"}));
  EXPECT_EQ(ledger.Labels({.first = "02", .unfinished = true, .limit = 2}), (Names{"04", "05"}));
  EXPECT_EQ(ledger.Labels({.revised_after = 0}), (Names{"05", "01", "03"}));
  EXPECT_EQ(ledger.Labels({.revised_after = ledger.Partition("01").revision}), Names{"05"});
  EXPECT_EQ(ledger.Labels({.last = "04", .revised_after = 0, .limit = 1}), Names{"01"});
  EXPECT_EQ(ledger.Labels({.unfinished = true, .revised_after = 0}), (Names{"05", "01"}));
}

TEST_P(LedgerConformance, PagesAndFiltersObjectsInBytewiseOrder) {
  const LedgerProbe ledger(GetParam());
  ledger.Commit(ledger.Take(), 1,
                {.objects = {{"\xc3\xa9", "1", ObjectState::kUnreadable},
                             {.key = "a/b", .version = "1", .rejects = 2},
                             {"a", "1", ObjectState::kDismissed},
                             {"B", "1", ObjectState::kBadContent},
                             {.key = "a-b", .version = "1", .rejects = 1}}});
  EXPECT_EQ(ledger.Objects(), (Names{"B@1", "a@1", "a-b@1", "a/b@1", "\xc3\xa9@1"}));
  EXPECT_EQ(ledger.Objects({"d", ObjectQuery::kAll, "B", 2}), (Names{"a@1", "a-b@1"}));
  EXPECT_EQ(ledger.Objects({"d", ObjectQuery::kAll, "b"}), Names{"\xc3\xa9@1"});
  EXPECT_EQ(ledger.Objects({"d", ObjectQuery::kFailed, "", 2}), (Names{"B@1", "\xc3\xa9@1"}));
  EXPECT_EQ(ledger.Objects({"d", ObjectQuery::kFailed, "B"}), Names{"\xc3\xa9@1"});
  EXPECT_EQ(ledger.Objects({"d", ObjectQuery::kWithRejects, "", 1}), Names{"a-b@1"});
  EXPECT_EQ(ledger.Objects({"d", ObjectQuery::kWithRejects, "a-b"}), Names{"a/b@1"});
}

TEST_P(LedgerConformance, PagesRejectsByKeyThenRow) {
  const LedgerProbe ledger(GetParam());
  ledger.Commit(ledger.Take(), 1,
                {.objects = {{"a", "1"}, {"B", "1"}},
                 .rejects = {{"a", "1", 10}, {"B", "1", 7}, {"a", "1", 9}, {"B", "1", 3}}});
  EXPECT_EQ(ledger.Rejects(), (Names{"B@1#3", "B@1#7", "a@1#9", "a@1#10"}));
  EXPECT_EQ(ledger.Rejects({"d", "B", 3, 2}), (Names{"B@1#7", "a@1#9"}));
  EXPECT_EQ(ledger.Rejects({"d", "B", 99}), (Names{"a@1#9", "a@1#10"}));
  EXPECT_EQ(ledger.Rejects({"d", "a", 10}), Names{});
}

TEST_P(LedgerConformance, KeepsVeryLongKeysApartAndInOrder) {
  const LedgerProbe ledger(GetParam());
  std::string stem;  // It does not compress.
  for (uint32_t state = 1; stem.size() < 4000; state = state * 1'664'525 + 1'013'904'223) {
    stem += static_cast<char>(state >> 24);
  }
  LedgerUpdate update;
  for (const std::string& key : {stem.substr(0, 1024), stem, stem + "a", stem + "b", stem + "c",
                                 stem + "d", std::string("z")}) {
    update.objects.push_back({key, "1"});
    update.rejects.push_back({key, "1", 1});
  }
  ledger.Commit(ledger.Take(), 1, update);
  std::string after;
  for (size_t i = 0; i < update.objects.size(); after = update.objects[i++].key) {
    SCOPED_TRACE(i);
    EXPECT_TRUE(Checked(ledger->ListObjects("p", {"d", ObjectQuery::kAll, after, 1})) ==
                std::vector{update.objects[i]});
    EXPECT_TRUE(Checked(ledger->ListRejects("p", {"d", after, 1, 1})) ==
                std::vector{update.rejects[i]});
  }
  const std::string absent = stem + "e";
  const std::vector<std::string_view> keys = {update.objects[3].key, absent};
  EXPECT_TRUE(Checked(ledger->FindObjects("p", "d", keys)) ==
              (std::vector<std::optional<ObjectRecord>>{update.objects[3], {}}));
}

TEST_P(LedgerConformance, SwapsNotesAndFindsThemByPrefix) {
  const LedgerProbe ledger(GetParam());
  EXPECT_ERROR(ledger->SwapNote("p", "a_1", "old", "x"), kAborted);
  for (const char* name : {"a_1", "a_2", "ab", "A_1"})
    ASSERT_OK(ledger->SwapNote("p", name, "", "x"));
  EXPECT_ERROR(ledger->SwapNote("p", "a_1", "", "y"), kAborted);
  EXPECT_ERROR(ledger->SwapNote("p", "a_2", "X", "y"), kAborted);
  ASSERT_OK(ledger->SwapNote("p", "a_1", "x", "y"));
  EXPECT_EQ(Checked(ledger->GetNotes("p", "a_")), (Notes{{"a_1", "y"}, {"a_2", "x"}}));
  EXPECT_EQ(Checked(ledger->GetNotes("p", "%")), Notes{});
  // An empty note is no note.
  ASSERT_OK(ledger->SwapNote("p", "ab", "x", ""));
  EXPECT_EQ(Checked(ledger->GetNotes("p", "")).size(), 3U);
  EXPECT_OK(ledger->SwapNote("p", "ab", "", "again"));
}

TEST_P(LedgerConformance, ForgetRemovesOnePipelineAndKeepsItsCountersRising) {
  const LedgerProbe ledger(GetParam());
  const LedgerUpdate update{.objects = {{"a", "1"}}, .rejects = {{"a", "1", 1}}};
  const Lease other = ledger.Take("d", "P");
  const Lease lease = ledger.Take();
  for (const Lease& each : {other, lease}) {
    ledger.Commit(each, 1, update);
    ASSERT_OK(ledger->Intend(each, 2, update));
    ASSERT_OK(ledger->SwapNote(each.pipeline, "n", "", "x"));
  }
  const int64_t revision = ledger.Partition().revision;

  ASSERT_OK(ledger->Forget("p"));
  ExpectEnded(ledger, lease);
  EXPECT_EQ(ledger.Labels(), Names{});
  EXPECT_EQ(Checked(ledger->GetNotes("p", "")), Notes{});
  const Lease again = ledger.Take();
  EXPECT_NE(again.token, lease.token);
  EXPECT_EQ(ledger.Partition(), PartitionRecord{.label = "d"});
  ledger.Commit(again, 1);
  EXPECT_GT(ledger.Partition().revision, revision);
  EXPECT_EQ(ledger.Objects(), Names{});
  EXPECT_EQ(ledger.Rejects(), Names{});

  EXPECT_EQ(Checked(ledger->ListObjects("P", {.partition = "d"})).size(), 1U);
  EXPECT_EQ(Checked(ledger->ListRejects("P", {.partition = "d"})).size(), 1U);
  EXPECT_EQ(Checked(ledger->GetNotes("P", "")).size(), 1U);
  ASSERT_OK(ledger->Settle(other));
  EXPECT_EQ(ledger.Partition("d", "P").settled_commit, 2);
}

TEST_P(LedgerConformance, PartitionsIntendAndSettleTogetherEachUnderItsOwnLease) {
  const LedgerProbe ledger(GetParam());
  const std::vector<Lease> leases = {ledger.Take("d"), ledger.Take("e")};
  const LedgerUpdate first{.objects = {{"a", "1"}}, .rejects = {{"a", "1", 3}}};
  const LedgerUpdate second{.objects = {{"b", "1"}}, .summary = "of e"};
  using Intents = std::vector<Ledger::Intent>;
  ASSERT_OK(ledger->IntendTogether(Intents{{leases[0], 5, first}, {leases[1], 2, second}}));
  EXPECT_EQ(ledger.Partition("e").pending_commit, 2);
  EXPECT_EQ(ledger.Objects(), Names{});
  for (int repeat = 0; repeat < 2; ++repeat) ASSERT_OK(ledger->SettleTogether(leases));
  EXPECT_EQ(ledger.Rejects(), Names{"a@1#3"});
  EXPECT_EQ(ledger.Objects({.partition = "e"}), Names{"b@1"});
  EXPECT_EQ(ledger.Partition("d").settled_commit, 5);
  EXPECT_EQ(ledger.Partition("e").summary, "of e");
  EXPECT_NE(ledger.Partition("d").revision, ledger.Partition("e").revision);

  ASSERT_OK(ledger->Intend(leases[1], 3, second));
  ASSERT_OK(ledger->Release(leases[1]));
  EXPECT_ERROR(ledger->IntendTogether(Intents{{leases[0], 6, first}, {leases[1], 3, first}}),
               kAborted);
  EXPECT_ERROR(ledger->SettleTogether(leases), kAborted);
  EXPECT_EQ(ledger.Partition("e").pending_commit, 3);
  EXPECT_EQ(ledger.Objects({.partition = "e"}), Names{"b@1"});
}

TEST_P(LedgerConformance, ARaceForALeaseOrANoteHasOneWinner) {
  const LedgerProbe ledger(GetParam());
  std::atomic<int> leases = 0;
  std::atomic<int> notes = 0;
  Race(ledger, [&](Ledger& handle, int /*thread*/) {
    for (int round = 0; round < 10; ++round) {
      const std::string name = std::to_string(round);
      const absl::Status leased = handle.Acquire("p", name, kNow, kExpiry).status();
      EXPECT_TRUE(leased.ok() || absl::IsAlreadyExists(leased)) << leased;
      leases += leased.ok() ? 1 : 0;
      const absl::Status swapped = handle.SwapNote("p", name, "", "mine");
      EXPECT_TRUE(swapped.ok() || absl::IsAborted(swapped)) << swapped;
      notes += swapped.ok() ? 1 : 0;
    }
  });
  EXPECT_EQ(leases, 10);
  EXPECT_EQ(notes, 10);
}

TEST_P(LedgerConformance, ConcurrentSettlesAreAtomicAndGetDistinctRevisions) {
  const LedgerProbe ledger(GetParam());
  Race(ledger, [](Ledger& handle, int thread) {
    for (int round = 0; round < 5; ++round) {
      const std::string label = fmt::format("{}-{}", round, thread);
      ASSERT_OK_AND_ASSIGN(const Lease lease, handle.Acquire("p", label, kNow, kExpiry));
      ASSERT_OK(handle.Intend(lease, 1, {.objects = {{"a", "1"}, {"b", "1"}}}));
      ASSERT_OK(handle.Settle(lease));
      const std::string neighbour = fmt::format("{}-{}", round, (thread + 1) % 4);
      EXPECT_NE(Checked(handle.ListObjects("p", {.partition = neighbour})).size(), 1U);
    }
  });
  std::set<int64_t> revisions;
  for (const auto& found : Checked(ledger->ListPartitions("p", {.revised_after = 0}))) {
    revisions.insert(found.revision);
  }
  EXPECT_EQ(revisions.size(), 20U);
}

}  // namespace ledger_suite
}  // namespace partingest::testing
