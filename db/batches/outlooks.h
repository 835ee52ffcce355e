// What is read and written to finish batches soon: their views, their outlooks and their backups.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "db/core/connection.h"
#include "model/jobs/batch_outlook.h"

namespace allot::db {

// It reads every host, so the figures are kept for a minute.
[[nodiscard]] FleetSize fleet_size(Connection& connection, TimePoint now);

// Batches in progress whose outlook is due, the most overdue first. It drops those of the others.
[[nodiscard]] std::vector<int> batches_to_look_at(Connection& connection, TimePoint now,
                                                  std::size_t most);

// Nothing if it has no task to send or to wait for. It takes no locks.
[[nodiscard]] std::optional<BatchView> batch_view(Connection& connection, int batch,
                                                  FleetSize fleet);

// Without an outlook, the batch is only noted as looked at.
void store_outlook(Connection& connection, int batch, const std::optional<BatchOutlook>& outlook,
                   TimePoint next_look);

[[nodiscard]] Outlooks load_outlooks(Connection& connection);
void defer_outlooks(Connection& connection, Outlooks& outlooks);

// Raises the jobs' limits on results by one each, so that a backup copy uses up none of them.
void make_room_for_backups(Connection& connection, std::span<const WorkunitId> jobs);

}  // namespace allot::db
