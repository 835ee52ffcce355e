allot_layer(policy
  SOURCES backlog.cpp builtin_classes.cpp candidates.cpp catalog.cpp chance.cpp decide.cpp
          estimate.cpp fill.cpp identity.cpp learning.cpp limits.cpp measurement.cpp risk.cpp speed.cpp planner.cpp quota.cpp reports.cpp
          requirements.cpp resend.cpp situation.cpp usage.cpp weak_cards.cpp
  USES model
  LIBRARIES Boost::headers)
