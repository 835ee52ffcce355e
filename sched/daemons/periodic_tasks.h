#pragma once

#include "daemons/lane.h"

namespace allot::daemons {

// Each periodic task runs once in its period for the whole project, however many servers there are.
// They share one lane, and pause while the scheduler is stopped.
extern const Work periodic_work;

}  // namespace allot::daemons
