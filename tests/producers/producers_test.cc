// The fixtures are invented data in each producer's shape.

#include <string>

#include "fmt/format.h"
#include "gtest/gtest.h"
#include "producers/producer_fixture.h"
#include "support/packed.h"

namespace partingest {
namespace {

#ifdef PARTINGEST_TEST_AVRO
TEST_F(ProducerTest, BrazeCurrents) {
  const auto key = [](std::string_view type, std::string_view hour, int offset) {
    return fmt::format(
        "{0}/event_type=users.messages.email.{1}/date=2026-08-03-{2}/version=1/"
        "prod-01/{0}+0+{3}.avro",
        "dataexport.prod-01.S3.integration.5f1", type, hour, offset);
  };
  Put(key("Send", "09", 0), Fixture("braze-send.avro"));
  Put(key("Send", "09", 2), Fixture("braze-send.avro"));
  Put(key("Open", "10", 0), Fixture("braze-open.avro"));
  RunExample("braze-currents");
  EXPECT_EQ(Rows({"_id", "_time", "event_type", "campaign_id"}),
            (Lines{"2026-08-03T09|s1|03 09:00:00|users.messages.email.Send|c1",
                   "2026-08-03T09|s2|03 09:00:00|users.messages.email.Send|c1",
                   "2026-08-03T10|o1|02 19:46:40|users.messages.email.Open|null"}));
  EXPECT_EQ(
      RunSuggestion(),
      "dataexport.prod-01.S3.integration.5f1/event_type={*}/date={YYYY}-{MM}-{DD}-{HH}/|id|time");
}
#endif

TEST_F(ProducerTest, Segment) {
  const std::string track =
      R"({"messageId":"m1","type":"track","event":"Signed Up","userId":"u1","properties":{"plan":"pro"},)"
      R"("timestamp":"2026-08-03T09:59:58.120Z","receivedAt":"2026-08-03T10:00:00.000Z"})"
      "\n";
  Put("dummy-object.txt", "test");
  Put("web/1785715200000/1785751200000.1.a.gz", Gzipped(track + track));
  Put("ios/1785801600000/1785805200000.1.b.gz",
      Gzipped(
          R"({"messageId":"m2","type":"identify","anonymousId":"a7","userId":null,)"
          R"("timestamp":"2026-08-03T23:00:00.000Z","receivedAt":"2026-08-04T01:00:00.000Z"})"));
  RunExample("segment");
  EXPECT_EQ(Rows({"_id", "_time", "source", "user_id", "properties"}),
            (Lines{R"(2026-08-03|m1|03 09:59:58.12|web|u1|{"plan":"pro"})",
                   "2026-08-04|m2|03 23:00:00|ios|null|null"}));
  EXPECT_EQ(RunSuggestion(), "{*}/{epoch_ms}/|messageId|timestamp");
}

TEST_F(ProducerTest, SesThroughFirehose) {
  const auto event = [](std::string_view type, std::string_view detail) {
    return fmt::format(R"({{"eventType":"{}","mail":{{"timestamp":"2026-08-03T09:00:00.000Z",)"
                       R"("messageId":"m1","destination":["a@example.com"]}},{}}})",
                       type, detail);
  };
  Put("2026/08/03/09/ses-1-2026-08-03-09-00-01-5b1c",
      event("Send", R"("send":{})") + "\n" +
          event("Delivery", R"("delivery":{"timestamp":"2026-08-03T09:00:02.000Z"})") + "\n");
  Put("2026/08/03/14/ses-1-2026-08-03-14-05-00-77e0.gz",
      Gzipped(event("Open", R"("open":{"timestamp":"2026-08-03T14:04:00.000Z"})") +
              event("Open", R"("open":{"timestamp":"2026-08-03T14:05:00.000Z"})")));
  RunExample("ses-firehose");
  EXPECT_EQ(Rows({"event_type", "message_id", "delivered_at", "opened_at"}),
            (Lines{"2026-08-03T09|Delivery|m1|2026-08-03T09:00:02.000000Z|null",
                   "2026-08-03T09|Send|m1|null|null",
                   "2026-08-03T14|Open|m1|null|2026-08-03T14:04:00.000000Z",
                   "2026-08-03T14|Open|m1|null|2026-08-03T14:05:00.000000Z"}));
  EXPECT_EQ(RunSuggestion(), "{YYYY}/{MM}/{DD}/{HH}/||mail.timestamp");
}

TEST_F(ProducerTest, Amplitude) {
  for (const int hour : {1, 10}) {
    Put(fmt::format("187520/187520_2026-08-03_{}#0.json.gz", hour),
        Gzipped(
            fmt::format(R"({{"uuid":"e{0}","$insert_id":"i{0}","event_id":1,"event_type":"play",)"
                        R"("event_time":"2026-08-03 {0:02}:15:00.250000"}})",
                        hour)));
  }
  RunExample("amplitude");
  EXPECT_EQ(Rows({"_id", "_time", "insert_id"}),
            (Lines{"2026-08-03T01|e1|03 01:15:00.25|i1", "2026-08-03T10|e10|03 10:15:00.25|i10"}));
  EXPECT_EQ(RunSuggestion(), "187520/187520_{YYYY}-{MM}-{DD}_{H}#|uuid|event_time");
}

TEST_F(ProducerTest, CloudTrail) {
  const auto put = [&](std::string_view kind, std::string_view region, std::string_view name,
                       std::string body) {
    Put(fmt::format("{0}/{1}/{2}/2026/08/03/{0}_{1}_{2}_20260803T1005Z_{3}.json.gz", "011122223333",
                    kind, region, name),
        Gzipped(std::move(body)));
  };
  const auto record = [](std::string_view id, std::string_view region) {
    return fmt::format(R"({{"eventID":"{}","eventTime":"2026-08-03T10:00:00Z","awsRegion":"{}",)"
                       R"("eventName":"GetObject","userIdentity":{{"arn":"arn:ada"}}}})",
                       id, region);
  };
  const std::string first = record("e1", "us-east-1");
  put("CloudTrail", "us-east-1", "a",
      R"({"Records":[)" + first + "," + record("e2", "us-east-1") + "]}");
  put("CloudTrail", "us-east-1", "b", R"({"Records":[)" + first + "]}");
  put("CloudTrail", "eu-west-1", "c", R"({"Records":[)" + record("e3", "eu-west-1") + "]}");
  put("CloudTrail-Digest", "us-east-1", "d", R"({"logFiles":[]})");
  RunExample("cloudtrail");
  EXPECT_EQ(Rows({"_id", "account", "region", "principal"}),
            (Lines{"2026-08-03|e1|011122223333|us-east-1|arn:ada",
                   "2026-08-03|e2|011122223333|us-east-1|arn:ada",
                   "2026-08-03|e3|011122223333|eu-west-1|arn:ada"}));
  EXPECT_EQ(RunSuggestion(), "{*}/CloudTrail/{*}/{YYYY}/{MM}/{DD}/|eventID|eventTime");
}

TEST_F(ProducerTest, LoadBalancer) {
  const std::string served =
      "https 2026-08-03T10:00:00.186641Z app/web/50dc 192.0.2.1:2817 10.0.0.1:80 0.001 0.25 0.000 "
      R"(200 200 34 366 "GET https://example.com:443/a,b HTTP/1.1" "curl/8.1 x; y" ECDHE TLSv1.2 )"
      R"(arn:group "Root=1-5833" "example.com")"
      "\n";
  const std::string refused =
      "http 2026-08-03T10:00:01.000000Z app/web/50dc 192.0.2.2:2818 - -1 -1 -1 503 - 34 0 "
      R"("GET http://example.com:80/ HTTP/1.1" "-" - - - "Root=1-5834" "-")"
      "\n";
  Put("111122223333/ELBAccessLogTestFile", "Enable AccessLog for ELB");
  Put("111122223333/elasticloadbalancing/us-east-2/2026/08/03/111122223333_elasticloadbalancing_"
      "us-east-2_app.web.50dc_20260803T1005Z_192.0.2.9_20sg8hgm.log.gz",
      Gzipped(served + served) + Gzipped(refused));
  RunExample("alb");
  EXPECT_EQ(Rows({"region", "target_processing_time", "request"}).back(),
            "2026-08-03|us-east-2|0.25|GET https://example.com:443/a,b HTTP/1.1");
  EXPECT_EQ(
      Rows({"_time", "target_status_code", "user_agent"}),
      (Lines{"2026-08-03|03 10:00:00.186641|200|curl/8.1 x; y",
             "2026-08-03|03 10:00:00.186641|200|curl/8.1 x; y", "2026-08-03|03 10:00:01|null|-"}));
  EXPECT_EQ(RunSuggestion(), "{*}/elasticloadbalancing/{*}/{YYYY}/{MM}/{DD}/||time");
}

TEST_F(ProducerTest, VpcFlowLogs) {
  Put("011122223333/vpcflowlogs/us-east-1/2026/08/03/011122223333_vpcflowlogs_us-east-1_fl-12ab_"
      "20260803T1005Z_fe123456.log.gz",
      Gzipped("version account-id interface-id srcaddr dstaddr srcport dstport protocol packets "
              "bytes start end action log-status\n"
              "2 011122223333 eni-1 192.0.2.1 10.0.0.1 20641 22 6 20 4249 1785751200 1785751260 "
              "ACCEPT OK\n"
              "2 011122223333 eni-2 - - - - - - - 1785751260 1785751320 - NODATA\n"));
  RunExample("vpc-flow-logs");
  EXPECT_EQ(Rows({"_time", "account_id", "bytes", "action", "ended_at"}),
            (Lines{"2026-08-03|03 10:00:00|011122223333|4249|ACCEPT|2026-08-03T10:01:00.000000Z",
                   "2026-08-03|03 10:01:00|011122223333|null|null|2026-08-03T10:02:00.000000Z"}));
  EXPECT_EQ(RunSuggestion(), "{*}/vpcflowlogs/{*}/{YYYY}/{MM}/{DD}/||start");
}

TEST_F(ProducerTest, GcpLogSink) {
  const auto entry = [](std::string_view log, std::string_view id, int minute) {
    return fmt::format(
        R"({{"insertId":"{}","logName":"projects/p/logs/{}","severity":"INFO",)"
        R"("timestamp":"2026-08-03T08:{:02}:00.123456789Z","resource":{{"type":"gce"}}}})"
        "\n",
        id, log, minute);
  };
  Put("syslog/2026/08/03/08:00:00_08:59:59_S0.json", entry("syslog", "a", 1));
  Put("stderr/2026/08/03/08:00:00_08:59:59_S0.json", entry("stderr", "b", 2));
  RunExample("gcp-log-sink");
  EXPECT_EQ(RunSuggestion(), "{*}/{YYYY}/{MM}/{DD}/|insertId|timestamp");
  // A late shard, with a repeat and another entry that has the same insertId.
  Put("syslog/2026/08/03/08:00:00_08:59:59_A0:1785830000.json",
      entry("syslog", "a", 1) + entry("syslog", "a", 3));
  RunExample("gcp-log-sink");
  EXPECT_EQ(report.records_misplaced, 0);
  EXPECT_EQ(
      Rows({"_time", "log", "resource_type"}),
      (Lines{"2026-08-03|03 08:01:00.123456|syslog|gce", "2026-08-03|03 08:02:00.123456|stderr|gce",
             "2026-08-03|03 08:03:00.123456|syslog|gce"}));
}

TEST_F(ProducerTest, KafkaConnect) {
  const std::string placed =
      R"({"order_id":7,"status":"placed","total":19.9,"updated_at":1785740400000})"
      "\n";
  Put("year=2026/month=08/day=03/hour=09/orders+0+0000000000.json",
      placed + R"({"order_id":8,"status":"placed","total":5,"updated_at":1785740460000})"
               "\n");
  Put("year=2026/month=08/day=03/hour=10/orders+0+0000000002.json",
      R"({"order_id":7,"status":"paid","total":19.9,"updated_at":1785744000000})"
      "\n" +
          placed);
  RunExample("kafka-connect");
  EXPECT_EQ(
      Rows({"_id", "_time", "status", "total"}),
      (Lines{"2026-08-03T09|8|03 07:01:00|placed|5.00", "2026-08-03T10|7|03 08:00:00|paid|19.90"}));
}

TEST_F(ProducerTest, AwsCostReport) {
  const auto deliver = [&](std::string_view month, std::string_view version, int hours) {
    std::string text =
        "identity/LineItemId,lineItem/UsageAccountId,lineItem/UsageStartDate,lineItem/ProductCode,"
        "lineItem/UnblendedCost\n";
    for (int hour = 0; hour < hours; ++hour) {
      text += fmt::format("x{}-{},011122223333,2026-{}-01T0{}:00:00Z,AmazonS3,2.5E-9\n", version,
                          hour, month.substr(4, 2), hour);
    }
    Put(fmt::format("{}/{}/my-report-00001.csv.gz", month, version), Gzipped(text));
    Put(fmt::format("{}/my-report-Manifest.json", month), R"({"assemblyId":"a"})");
    Put(fmt::format("{}/{}/my-report-RedshiftCommands.sql", month, version), "create table a;");
  };
  deliver("20260701-20260801", "20260802T030000Z", 1);
  deliver("20260801-20260901", "20260802T030000Z", 1);
  RunExample("aws-cost-report");
  deliver("20260801-20260901", "20260803T030000Z", 2);
  RunExample("aws-cost-report");
  EXPECT_EQ(Rows({"account", "cost"}),
            (Lines{"2026-07|011122223333|0.0000000025", "2026-08|011122223333|0.0000000025",
                   "2026-08|011122223333|0.0000000025"}));
  EXPECT_EQ(RunSuggestion(), "{YYYY}{MM}01-{*}/||lineItem/UsageStartDate");
}

TEST_F(ProducerTest, RedshiftUnload) {
  Put("2026-08-03/manifest", R"({"entries":[]})");
  Put("2026-08-03/0000_part_00.gz",
      Gzipped("\"1\"|\"2026-08-03 10:00:00\"|\"t\"|\"9.50\"|\"a \\\"b\\\" \\| c\"\n"
              "\"2\"|\"2026-08-03 11:00:00\"|\"f\"|\"\"|\"two\\\nlines\"\n"));
  RunExample("redshift-unload");
  EXPECT_EQ(Rows({"_id", "paid", "total", "note"}),
            (Lines{"2026-08-03|1|true|9.50|a \"b\" | c", "2026-08-03|2|false|null|two\nlines"}));
  EXPECT_EQ(RunSuggestion(), "{YYYY}-{MM}-{DD}/||2");
}

TEST_F(ProducerTest, SnowflakeUnload) {
  Put("2026-08-03/data_0_0_0.csv.gz",
      Gzipped("1,Doe\\, Jo,2026-08-03 10:00:00.000 -0700,{\"plan\":\"pro\"\\,\"seats\":2}\n"
              "2,\\\\N,2026-08-03 11:00:00.000 Z,\\N\n"));
  RunExample("snowflake-unload");
  EXPECT_EQ(Rows({"_id", "_time", "name", "plan"}),
            (Lines{"2026-08-03|1|03 17:00:00|Doe, Jo|pro", "2026-08-03|2|03 11:00:00|null|null"}));
  EXPECT_EQ(RunSuggestion(), "{YYYY}-{MM}-{DD}/||3");
}

TEST_F(ProducerTest, CloudWatchLogsThroughFirehose) {
  const auto batch = [](std::string_view type, std::string_view events) {
    return Gzipped(
        fmt::format(R"({{"messageType":"{}","logGroup":"/app","logStream":"s","logEvents":[{}]}})",
                    type, events));
  };
  Put("2026/08/03/10/logs-1-2026-08-03-10-00-01-5b1c",
      batch("CONTROL_MESSAGE", R"({"id":"","timestamp":1785751200000,"message":"CWL CONTROL"})") +
          batch("DATA_MESSAGE",
                R"({"id":"1","timestamp":1785751200000,"message":"{\"level\":\"warn\"}"},)"
                R"({"id":"2","timestamp":1785751201500,"message":"[INFO] started"})"));
  RunExample("cloudwatch-logs-firehose");
  EXPECT_EQ(
      Rows({"_id", "_time", "log_group", "level"}),
      (Lines{"2026-08-03T10|1|03 10:00:00|/app|warn", "2026-08-03T10|2|03 10:00:01.5|/app|null"}));
}

TEST_F(ProducerTest, MarketingCloudTracking) {
  Put("tracking_20260803.zip",
      testing::Packed({{"SendJobs.csv", "ClientID,SendID,Subject\r\n7,1,Hello\r\n"},
                       {"Opens.csv",
                        "ClientID,SendID,SubscriberKey,EventDate\r\n7,1,k1,8/3/2026 9:05:00 AM\r\n"
                        "7,1,k2,8/3/2026 1:00:00 PM\r\n"}},
                      "zip"));
  RunExample("marketing-cloud-tracking");
  EXPECT_EQ(Rows({"_time", "send_id", "subscriber_key"}),
            (Lines{"2026-08-03|03 15:05:00|1|k1", "2026-08-03|03 19:00:00|1|k2"}));
  EXPECT_EQ(RunSuggestion(), "tracking_{YYYY}{MM}{DD}.||");
}

#ifdef PARTINGEST_TEST_PARQUET
TEST_F(ProducerTest, Spark) {
  const std::string folder = "dt=2026-08-03/country=C%C3%B4te d%27Ivoire/";
  Put("_SUCCESS", "");
  Put("_temporary/0/" + folder + "part-00000-c.c000.snappy.parquet", "PAR1 unfinished");
  Put(folder + ".part-00000-a.c000.snappy.parquet.crc", "crc");
  Put(folder + "part-00000-a.c000.snappy.parquet", Fixture("spark-first.parquet"));
  RunExample("spark");
  EXPECT_EQ(Rows({"_time", "country", "sku", "amount"}),
            (Lines{"2026-08-03|03 10:00:00|Côte d'Ivoire|cup|12.00",
                   "2026-08-03|03 10:00:00|Côte d'Ivoire|tea|4.50"}));
  EXPECT_EQ(RunSuggestion(), "dt={YYYY}-{MM}-{DD}/||sold_at");

  Remove(folder + "part-00000-a.c000.snappy.parquet");
  Put("dt=2026-08-03/country=__HIVE_DEFAULT_PARTITION__/part-00000-b.c000.snappy.parquet",
      Fixture("spark-second.parquet"));
  RunExample("spark");
  EXPECT_EQ(Rows({"country", "sku", "amount"}),
            (Lines{"2026-08-03|null|cup|12.00", "2026-08-03|null|tea|4.75"}));
}
#endif

}  // namespace
}  // namespace partingest
