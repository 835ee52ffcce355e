#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/hosts/records.h"
#include "policy/snapshot.h"

namespace allot::policy {

// Why a report is acknowledged without being stored.
enum class Dismissal : std::uint8_t { unknown, never_sent, already_reported, over, other_user };

struct DismissedReport {
  const Report* report = nullptr;
  Dismissal why{};
};

struct Intake {
  std::vector<Receipt> receipts;
  std::vector<DismissedReport> dismissed;
};

using ResultsByName = std::unordered_map<std::string, ReportedResult>;

// The first of the request's reports, as many as the project takes at once. The client repeats the
// rest.
[[nodiscard]] std::span<const Report> reports_to_take(const Request& request,
                                                      const Settings& settings);

// Decides what each report does to its result, and applies that to `results` and to the host's
// quotas and held tasks. Every report that is taken may be acknowledged once the receipts are
// stored.
[[nodiscard]] Intake take_reports(Snapshot& snapshot, ResultsByName& results);

}  // namespace allot::policy
