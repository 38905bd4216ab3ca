#include "common/certificates.h"

#include <cstdlib>

#include "gmock/gmock.h"
#include "support/temp_folder.h"

namespace partingest::internal {
namespace {

using ::testing::FieldsAre;

TEST(Certificates, TheVariablesOutrankTheBundleWhichOutranksTheFolder) {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread.
  unsetenv("SSL_CERT_FILE");
  unsetenv("SSL_CERT_DIR");
  const TempFolder system;
  const std::string root = system.path("root");
  EXPECT_THAT(HostCertificates(root), FieldsAre("", ""));

  system.Write("root/etc/ssl/certs/0a1b2c3d.0", "");
  EXPECT_THAT(HostCertificates(root),
              FieldsAre(root + "/etc/ssl/certs/0a1b2c3d.0", root + "/etc/ssl/certs"));

  system.Write("root/etc/pki/tls/certs/ca-bundle.crt", "");
  EXPECT_THAT(HostCertificates(root), FieldsAre(root + "/etc/pki/tls/certs/ca-bundle.crt", ""));

  setenv("SSL_CERT_FILE", "own.pem", 1);
  setenv("SSL_CERT_DIR", "own", 1);
  EXPECT_THAT(HostCertificates(root), FieldsAre("own.pem", "own"));
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace partingest::internal
