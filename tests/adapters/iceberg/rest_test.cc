#include "adapters/iceberg/lake.h"
#include "support/scripted_server.h"

namespace partingest::testing {
namespace {

// The store that a sink opens for a table at `location`, of which its catalog says `config`.
SourceOptions StoreFor(const std::string& location, const nlohmann::json& config,
                       AdapterOptions options) {
  ScriptedServer catalog;
  catalog.Add({200, "{}"});
  catalog.Add(
      {200, nlohmann::json({{"metadata", {{"location", location}}}, {"config", config}}).dump()});
  SourceOptions opened;
  Registry registry;
  for (const char* scheme : {"s3", "gs", "az"}) {
    registry.AddStore(scheme, [&](const std::string& url, const AdapterOptions& given) {
      opened = {.url = url, .options = given};
      return std::make_shared<MemoryStore>();
    });
  }
  const auto sink = Checked(OpenIcebergSink(
      {.url = "iceberg:" + catalog.url(), .table = "a.b", .options = std::move(options)},
      registry));
  EXPECT_EQ(Checked(sink->Mark({}, "s", "d")), 0);
  return opened;
}

TEST(IcebergRest, VendedCredentialsTakeThePlaceOfOthersInEachStore) {
  const SourceOptions s3 = StoreFor(
      "s3a://b/t",
      {{"s3.access-key-id", "id"}, {"s3.secret-access-key", "key"}, {"client.region", "theirs"}},
      {{"profile", "p"}, {"region", "ours"}});
  EXPECT_EQ(s3.url, "s3://b/t");
  EXPECT_EQ(
      s3.options,
      (AdapterOptions{{"region", "ours"}, {"vended_key_id", "id"}, {"vended_secret", "key"}}));

  const SourceOptions gcs =
      StoreFor("gs://b/t", {{"gcs.oauth2.token", "token"}}, {{"credentials_file", "f"}});
  EXPECT_EQ(gcs.url, "gs://b/t");
  EXPECT_EQ(gcs.options, (AdapterOptions{{"vended_token", "token"}}));

  const SourceOptions azure =
      StoreFor("abfss://box@lake.dfs.core.windows.net/t",
               {{"adls.sas-token.lake.dfs.core.windows.net", "sig=s"}}, {{"account_key", "k"}});
  EXPECT_EQ(azure.url, "az://box/t/");
  EXPECT_EQ(azure.options, (AdapterOptions{{"account", "lake"}, {"sas_token", "sig=s"}}));
}

}  // namespace
}  // namespace partingest::testing
