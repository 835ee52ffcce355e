#include "policy/estimates/learning.h"

#include <cmath>

#include "policy/estimates/measurement.h"

namespace allot::policy {
namespace {

// A vote is written again only when it has moved by about this share.
constexpr double vote_resolution = 0.05;

void forget_if_outdated(Runtime& runtime, VersionId key, const Snapshot& snapshot) {
  const auto host_version = snapshot.host_versions.find(key);
  const double validated = host_version == snapshot.host_versions.end()
                               ? 0
                               : host_version->second.seconds_per_flop.count;
  if (validated < runtime.stock_samples ||
      snapshot.now - runtime.updated > Runtime::longest_memory) {
    runtime.samples.clear();
  }
  runtime.stock_samples = validated;
}

// Our own validator calls a result an outlier only because its client has not run its benchmarks.
// That spoils it for the credit statistics, and its run time is true all the same.
void judge(Runtime& runtime, const Judgements& judgements, bool own_validator) {
  for (Sample& sample : runtime.samples) {
    const auto judgement = judgements.find(sample.result);
    if (!sample.is_revocable() || judgement == judgements.end()) continue;
    if (own_validator && judgement->second == Sample::State::outlier) {
      sample.state = Sample::State::valid;
    } else if (sample.state != Sample::State::suspect) {
      sample.state = judgement->second;
    } else if (judgement->second == Sample::State::invalid) {
      sample.state = Sample::State::error;
    }
  }
}

Sample::State state_of(const Ending& ending) {
  if (ending.outcome == Outcome::success) return Sample::State::pending;
  if (ending.has_program_failure()) return Sample::State::suspect;
  return ending.exit_status == exit_status::time_limit ? Sample::State::killed
                                                       : Sample::State::error;
}

// A job that takes as long as the others, with an estimate like none of theirs, shows that the
// admin has corrected the estimates. What was learnt about the old ones is then wrong.
bool shows_correction(const Sample& latest, std::span<const Sample> samples) {
  Seconds total{};
  int count = 0;
  for (const Sample& sample : samples) {
    if (!sample.is_timed()) continue;
    if (sample.is_like_in_size(latest.estimate)) return false;
    total += sample.elapsed;
    ++count;
  }
  return latest.is_timed() && latest.elapsed * count < total * 2 &&
         total < latest.elapsed * count * 2;
}

// A run of broken jobs must not push out what is known of the host's speed. Nor may a flood of
// successes push out the oldest before one has been found valid, or none would be seen to be
// invalid.
void make_room(std::vector<Sample>& samples) {
  constexpr std::ptrdiff_t quarter = Runtime::window / 4;
  if (samples.size() < Runtime::window) return;
  const auto count = [&](Sample::State state) {
    return std::ranges::count(samples, state, &Sample::state);
  };
  if (count(Sample::State::suspect) >= quarter) {
    samples.erase(std::ranges::find(samples, Sample::State::suspect, &Sample::state));
  } else {
    const bool is_proven = count(Sample::State::valid) + count(Sample::State::outlier) > 0;
    samples.erase(samples.begin() + (is_proven ? 0 : quarter / 2));
  }
}

void record(const Receipt& receipt, Snapshot& snapshot) {
  const Ending& ending = receipt.ending;
  if (ending.version == VersionId{} ||
      (!tells_of_the_host(ending) && !ending.has_program_failure()))
    return;
  const VersionId key = host_version_key(ending.app, ending.version);
  Runtime& runtime = snapshot.runtimes[key];
  if (runtime.samples.empty()) forget_if_outdated(runtime, key, snapshot);
  const Sample sample{ending.result, state_of(ending), receipt.estimate, receipt.elapsed};
  if (shows_correction(sample, runtime.samples)) runtime.samples.clear();
  make_room(runtime.samples);
  runtime.samples.push_back(sample);
  runtime.app = ending.app;
  runtime.updated = snapshot.now;
}

double vote_of(const Runtime& runtime) { return measure(runtime.samples, {}).seconds_per_flop; }

bool differ(double a, double b) {
  if (a == 0 || b == 0) return a != b;
  return std::round(std::log(a) / vote_resolution) != std::round(std::log(b) / vote_resolution);
}

// None if the host does not name its model.
Hardware hardware_of(const Host& host, Resource resource) {
  const Gpu* gpu = gpu_of(host, resource);
  const std::string& model = gpu != nullptr ? gpu->model : host.cpu_model;
  if (model.empty()) return {};
  std::uint64_t hash = 0xCBF29CE484222325U + number(processor_of(host, resource));  // FNV-1a.
  for (const char c : model) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3U;
  return static_cast<Hardware>(hash >> 1U);
}

}  // namespace

std::set<Hardware> hardware_asking(const Request& request) {
  std::set<Hardware> found;
  for (Resource resource = 0; resource < request.demands.size(); ++resource) {
    if (request.demands[resource].open()) found.insert(hardware_of(request.host, resource));
  }
  found.erase(Hardware{});
  return found;
}

void cast_votes(std::vector<Vote>& votes, std::span<const Vote> changes) {
  for (const Vote& change : changes) {
    const bool withdraws = change.seconds_per_flop == 0;
    std::erase_if(votes, [&](const Vote& vote) {
      return vote.version == change.version &&
             (withdraws ? vote.host == change.host
                        : vote.hardware == change.hardware && vote.seat() == change.seat());
    });
    if (!withdraws) votes.push_back(change);
  }
}

void take_votes(Snapshot& snapshot, std::span<const Vote> votes) {
  const std::set<Hardware> own = hardware_asking(snapshot.request);
  for (const Vote& vote : votes) {
    if (own.contains(vote.hardware) && vote.host != snapshot.host.id)
      snapshot.votes.push_back(vote);
  }
}

std::vector<Vote> learn(Snapshot& snapshot, const Judgements& judgements,
                        std::span<const Receipt> receipts) {
  if (!snapshot.settings.keeps_samples()) return {};
  std::map<VersionId, double> old_votes;
  for (auto& [key, runtime] : snapshot.runtimes) {
    old_votes[key] = vote_of(runtime);
    forget_if_outdated(runtime, key, snapshot);
    judge(runtime, judgements, snapshot.settings.own_validator);
  }
  for (const Receipt& receipt : receipts) record(receipt, snapshot);

  std::vector<Vote> votes;
  for (const auto& [key, runtime] : snapshot.runtimes) {
    const double vote = vote_of(runtime);
    // An anonymous host's own build says nothing about anybody else's.
    if (!differ(vote, old_votes[key]) || snapshot.catalog.version(runtime.app, key) == nullptr)
      continue;
    const Hardware hardware =
        hardware_of(snapshot.request.host, resource_running(snapshot, runtime.app, key));
    if (hardware == Hardware{}) continue;
    votes.push_back({hardware, key, runtime.app, snapshot.user, snapshot.host.id, vote});
  }
  return votes;
}

}  // namespace allot::policy
