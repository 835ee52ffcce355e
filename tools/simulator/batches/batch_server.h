// The part of a simulated server that looks after batches, under either set of rules.
#pragma once

#include <optional>

#include "model/hosts/records.h"
#include "simulator/batches/stock_acceleration.h"

namespace allot::simulator {

class BatchServer {
 public:
  BatchServer(const Scenario& scenario, const World& world, Rules rules)
      : scenario_(scenario), world_(world), rules_(rules), tables_(scenario.apps.front()) {}

  // Submits the batches that are due, and does what the server does between requests.
  void advance(TimePoint now);

  void note_contact(HostId host, TimePoint now) { contacts_[host] = now; }
  void note_receipt(const Receipt& receipt, HostId host, TimePoint sent, TimePoint now);

  // Enough to meet that demand.
  [[nodiscard]] std::vector<SendableResult> offers_for(HostId host, const Demand& demand) const;

  [[nodiscard]] JobTables& tables() { return tables_; }
  [[nodiscard]] const JobTables& tables() const { return tables_; }
  [[nodiscard]] const Outlooks& outlooks() const { return outlooks_; }
  [[nodiscard]] bool is_done() const;

  // The time left as `allot status` would have given it when half the batch was done, and when.
  struct Prediction {
    TimePoint made;
    Seconds time_left{};
  };
  [[nodiscard]] std::optional<Prediction> prediction_for(std::size_t batch) const;

 private:
  [[nodiscard]] FleetSize fleet_at(TimePoint now) const;
  void look_after(std::size_t batch, FleetSize fleet, TimePoint now);
  void predict(std::size_t batch, Seconds tail, TimePoint now);

  const Scenario& scenario_;
  const World& world_;
  Rules rules_;
  JobTables tables_;
  StockAcceleration acceleration_;
  Outlooks outlooks_;
  std::map<HostId, TimePoint> contacts_;
  std::map<std::size_t, Prediction> predictions_;
};

}  // namespace allot::simulator
