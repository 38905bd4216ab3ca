#include "cli/adapters.h"

#ifdef PARTINGEST_HAS_AVRO
#include "partingest/avro.h"
#endif
#ifdef PARTINGEST_HAS_AZURE
#include "partingest/azure.h"
#endif
#ifdef PARTINGEST_HAS_DELTA
#include "partingest/delta.h"
#endif
#ifdef PARTINGEST_HAS_GCS
#include "partingest/gcs.h"
#endif
#ifdef PARTINGEST_HAS_ICEBERG
#include "partingest/iceberg.h"
#endif
#ifdef PARTINGEST_HAS_LOCAL
#include "partingest/local.h"
#endif
#ifdef PARTINGEST_HAS_ORC
#include "partingest/orc.h"
#endif
#ifdef PARTINGEST_HAS_PARQUET
#include "partingest/parquet.h"
#endif
#ifdef PARTINGEST_HAS_POSTGRES
#include "partingest/postgres.h"
#endif
#ifdef PARTINGEST_HAS_PUBSUB
#include "partingest/pubsub.h"
#endif
#ifdef PARTINGEST_HAS_S3
#include "partingest/s3.h"
#endif
#ifdef PARTINGEST_HAS_SFTP
#include "partingest/sftp.h"
#endif
#ifdef PARTINGEST_HAS_SQLITE
#include "partingest/sqlite.h"
#endif
#ifdef PARTINGEST_HAS_XLSX
#include "partingest/xlsx.h"
#endif

namespace partingest::cli {

Registry BundledAdapters() {
  Registry registry;
#ifdef PARTINGEST_HAS_AVRO
  registry.AddFormat(AvroFormat());
#endif
#ifdef PARTINGEST_HAS_AZURE
  RegisterAzure(registry);
#endif
#ifdef PARTINGEST_HAS_DELTA
  RegisterDelta(registry);
#endif
#ifdef PARTINGEST_HAS_GCS
  RegisterGcs(registry);
#endif
#ifdef PARTINGEST_HAS_ICEBERG
  RegisterIceberg(registry);
#endif
#ifdef PARTINGEST_HAS_LOCAL
  RegisterLocal(registry);
#endif
#ifdef PARTINGEST_HAS_ORC
  registry.AddFormat(OrcFormat());
#endif
#ifdef PARTINGEST_HAS_PARQUET
  registry.AddFormat(ParquetFormat());
#endif
#ifdef PARTINGEST_HAS_POSTGRES
  RegisterPostgres(registry);
#endif
#ifdef PARTINGEST_HAS_PUBSUB
  RegisterPubSub(registry);
#endif
#ifdef PARTINGEST_HAS_S3
  RegisterS3(registry);
#endif
#ifdef PARTINGEST_HAS_SFTP
  RegisterSftp(registry);
#endif
#ifdef PARTINGEST_HAS_SQLITE
  RegisterSqlite(registry);
#endif
#ifdef PARTINGEST_HAS_XLSX
  registry.AddFormat(XlsxFormat());
#endif
  return registry;
}

}  // namespace partingest::cli
