#pragma once

#include "model/reply.h"
#include "wire/writer.h"

namespace allot::wire {

// The apps, versions, workunits and results of the reply's plan.
void write_work(Writer& out, const Reply& reply, const Host& host);

}  // namespace allot::wire
