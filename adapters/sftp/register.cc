#include "partingest/registry.h"
#include "partingest/sftp.h"

namespace partingest {

void RegisterSftp(Registry& registry) { registry.AddStore("sftp", NewSftpStore); }

}  // namespace partingest
