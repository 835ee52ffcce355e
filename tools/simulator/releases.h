// The publishing of versions, and their roll-outs.
#pragma once

#include <map>
#include <vector>

#include "model/catalog.h"
#include "model/hosts/records.h"
#include "policy/random.h"
#include "simulator/metrics.h"
#include "simulator/scenario.h"

namespace allot::simulator {

class Releases {
 public:
  Releases(const Scenario& scenario, Rules rules, std::size_t hosts);

  // Publishes the versions that are due after `age`, and reviews their roll-outs.
  void advance(Catalog& catalog, Seconds age);

  [[nodiscard]] const VersionSpec& spec_of(VersionId version) const {
    return *released_.at(version);
  }

  // Draws the status with which the task will end.
  int note_sent(HostId host, const HostSpec& spec, const HeldTask& task, policy::Rng& rng);
  void note_ending(HostId host, const Ending& ending);

  // None unless the scenario has a roll-out.
  [[nodiscard]] Metrics metrics(const Catalog& catalog) const;

 private:
  void review(App& app, TimePoint now) const;

  const Scenario& scenario_;
  Rules rules_;
  bool has_rollouts_ = false;
  std::map<VersionId, const VersionSpec*> released_;
  std::vector<TrackRecord> records_;
  std::map<ResultId, std::size_t> entries_;  // Into their hosts' records.
  bool is_counting_ = false;  // From the release of the first version that is rolled out.
  double ended_ = 0;
  double lost_ = 0;
};

}  // namespace allot::simulator
