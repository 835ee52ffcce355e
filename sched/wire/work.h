#pragma once

#include "base/xml_writer.h"
#include "model/hosts/reply.h"

namespace allot::wire {

// The apps, versions, workunits and results of the reply's plan.
void write_work(xml::Writer& out, const Reply& reply, const Host& host);

}  // namespace allot::wire
