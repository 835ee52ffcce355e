#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "context/request_context.h"
#include "db/reports/counters.h"
#include "db/reports/history.h"
#include "db/reports/stored_reports.h"

namespace allot::observe {

// Gathers what the metrics, the status page and `allot explain` show, and writes it in batches,
// apart from any request's transaction. What a crash finds unwritten is lost. Thread-safe.
class Recorder {
 public:
  // `outcome` is a label of Metric::requests.
  void count_request(std::string_view outcome, Seconds latency);
  void count_database_error();

  // For a call that was served, and has its messages.
  void record(const RequestContext& call, const Account& account, std::string_view body,
              TimePoint now);

  // For one whose key or host was not let in, and has its messages.
  void record_refusal(const RequestContext& call);
  void record_failure(std::string_view message, TimePoint now);

  [[nodiscard]] bool has_news() const;

  // Throws db::Error. The counts are then kept for the next call, and the contacts dropped.
  void flush(db::Connection& connection, TimePoint now);

 private:
  struct Batch {
    db::Counters counters;
    std::vector<db::PastContact> contacts;
    std::map<HostId, db::RefusedContact> refused;
    db::StoredReport failure;
    std::map<HostId, db::KeptRequest> requests;
    std::map<ResultId, db::Forecast> forecasts;
    std::vector<Receipt> receipts;  // Without their reports.
  };

  struct Ration {
    TimePoint second;
    int spent = 0;
  };

  // Returns false if `most` have been spent in this second.
  [[nodiscard]] bool spend(Ration& ration, int most, TimePoint now);
  static void write(db::Connection& connection, Batch& batch, TimePoint now);

  mutable std::mutex mutex_;
  Batch batch_;
  Ration requests_;
  Ration stories_;
  std::mutex flushing_;  // A task's forecast must be written before its report is compared.
};

}  // namespace allot::observe
