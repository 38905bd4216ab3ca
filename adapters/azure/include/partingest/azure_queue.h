#pragma once

// An Azure Storage queue as a Queue. The service has no long poll, so a Receive that waits asks
// once a second. It has no batches either, so each receipt costs a request.

#include <memory>

#include "absl/status/statusor.h"
#include "partingest/azure.h"
#include "partingest/queue.h"

namespace partingest {

// `queue.url` is such as "https://ACCOUNT.queue.core.windows.net/NAME". With `queue.endpoint`,
// which is an account's queue service, requests go to NAME there.
//
// Credentials and timeouts are as for a store with the options `access`, except that `anonymous`
// does not apply. This does no I/O. kInvalidArgument names the setting.
absl::StatusOr<std::shared_ptr<Queue>> NewAzureQueue(const QueueOptions& queue,
                                                     AzureOptions access);

}  // namespace partingest
