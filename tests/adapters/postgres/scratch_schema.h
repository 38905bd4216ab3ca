#pragma once

#include <libpq-fe.h>

#include <algorithm>
#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "partingest/postgres.h"
#include "support/servers.h"

namespace partingest::testing {

// Empty if there is no server.
inline std::string PostgresUrl() { return ServerEndpoint("PARTINGEST_TEST_POSTGRES_URL"); }

// A session of somebody other than partingest.
class SqlClient {
 public:
  explicit SqlClient(const std::string& url) : connection_(PQconnectdb(url.c_str()), PQfinish) {
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  }

  // It must succeed. Gives the last statement's cells, with '|' between them and ' ' between rows.
  std::string Sql(const std::string& sql) const {
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
        PQexec(connection_.get(), sql.c_str()), PQclear);
    EXPECT_STREQ(PQerrorMessage(connection_.get()), "") << sql;
    std::string text;
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      for (int column = 0; column < PQnfields(result.get()); ++column) {
        if (row + column > 0) text += column == 0 ? ' ' : '|';
        text += PQgetvalue(result.get(), row, column);
      }
    }
    return text;
  }

 private:
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
};

// A new schema on the test server, and a URL that has it as search path and application name.
class ScratchSchema {
 public:
  ScratchSchema() { Sql("CREATE SCHEMA " + name_); }
  ~ScratchSchema() { Sql("DROP SCHEMA " + name_ + " CASCADE"); }

  const std::string& name() const { return name_; }
  const std::string& url() const { return url_; }
  std::string Sql(const std::string& sql) const { return client_.Sql(sql); }

  std::shared_ptr<Ledger> NewLedger(const PostgresOptions& options = {}) const {
    return NewPostgresLedger(url_, options).value();
  }
  std::shared_ptr<Sink> NewSink(const PostgresOptions& options = {}) const {
    return NewPostgresSink(url_, options).value();
  }

 private:
  static std::string NewName() {
    std::string name = RandomName();
    std::ranges::replace(name, '-', '_');
    return name;
  }

  const std::string name_ = NewName();
  const std::string url_ =
      PostgresUrl() + "?application_name=" + name_ + "&options=-csearch_path%3D" + name_;
  const SqlClient client_{url_ + "&application_name=observer"};
};

}  // namespace partingest::testing
