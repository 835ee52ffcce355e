allot_layer(service
  SOURCES allocation.cpp backend.cpp code_signing.cpp database.cpp duties.cpp group.cpp
          grouper.cpp identify.cpp job_index.cpp log.cpp messages.cpp narration.cpp
          project_watch.cpp runtimes.cpp scheduler.cpp wording.cpp
  USES base config db model policy wire
  LIBRARIES spdlog::spdlog Threads::Threads)
