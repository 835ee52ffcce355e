// The work of the stock transitioner, validator, assimilator and file deleter.
//
// It keeps nothing in memory between steps, and moves a job from one stock state to the next in one
// transaction. So it can be killed at any moment, and the stock daemons can take over from it.
#pragma once

#include "daemons/lane.h"

namespace allot::daemons {

// Transitions have one lane and deletions another. Each app has its own for validation and
// assimilation, where its scripts run while nothing is locked. All of it is off without
// <allot_life_cycle/>, or with a stop_daemons file. A job that cannot be advanced is postponed
// alone.
extern const Work life_cycle_work;

}  // namespace allot::daemons
