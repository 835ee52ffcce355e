#include "policy/estimates/speed.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "policy/estimates/measurement.h"

namespace allot::policy {
namespace {

// The stock scheduler's figures.
constexpr double most_times_projected = 250;
constexpr double gpu_to_cpu_ratio = 10;  // A cautious guess, for a card that nobody has measured.

constexpr Flops slowest{1e3};
constexpr std::array prior_weights{1.0, 0.3, 0.1};  // By the number of samples; then none.
constexpr double speed_up_per_sample = 1.3;
constexpr double harmless_speed_up_per_sample = 4;
constexpr Seconds harmless_load = one_day / 2;
constexpr double reach_per_vote = 4;  // So one false vote cannot shut like hosts out.
constexpr double difference_among_like_hosts = 0.15;
constexpr double spread_of_one_vote = 0.4;
constexpr int votes_that_settle = 3;
constexpr double samples_that_settle = 20;
constexpr double trial_optimism = 1.5;  // In standard errors.

bool has_stock_apr(const HostAppVersion& host_version) {
  return host_version.seconds_per_flop.count > host_samples_needed &&
         host_version.seconds_per_flop.mean > 0;
}

bool can_drop_dcf(const Request& request) {
  return request.client_version >= client_version(7, 0, 28);
}

// The project-wide switch never reached the anonymous platform, which has no other correction.
bool uses_statistics(const Snapshot& snapshot, const App* app) {
  const Settings& settings = snapshot.settings;
  if (app != nullptr && settings.apps_without_statistics.contains(app->name)) return false;
  return !settings.ignore_statistics || snapshot.request.anonymous();
}

const App* app_of(VersionId key, const Catalog& catalog) {
  for (const auto& [id, app] : catalog.apps) {
    if (catalog.version(id, key) != nullptr) return &app;
  }
  return catalog.app(AppId{number(key) / anonymous_keys_per_app});
}

// The validator's figure, less the results that are in our own window too.
Measurement stock_history(const HostAppVersion& host_version, std::span<const Sample> own,
                          double apr_time) {
  const double unseen =
      host_version.seconds_per_flop.count -
      static_cast<double>(std::ranges::count(own, Sample::State::valid, &Sample::state));
  if (!has_stock_apr(host_version) || unseen <= host_samples_needed) return {};
  return {apr_time, unseen,
          std::sqrt(std::max(0.0, host_version.seconds_per_flop.variance)) /
              host_version.seconds_per_flop.mean};
}

// From `a` at weight 0 to `b` at weight 1, in equal ratios.
double blend(double a, double b, double weight) {
  return weight == 0 ? a : a * std::pow(b / a, weight);
}

Speed at(Flops speed, SpeedSource source) {
  return {.expected = speed, .ranked = speed, .likely = speed, .source = source};
}

class Projection {
 public:
  Projection(const Candidate& candidate, const Snapshot& snapshot)
      : candidate_(candidate),
        snapshot_(snapshot),
        host_version_(snapshot.host_version(candidate.key())),
        samples_(snapshot.samples(candidate.key())) {}

  [[nodiscard]] Speed result() const {
    Speed speed = from_benchmark();
    if (uses_statistics(snapshot_, candidate_.app)) {
      speed = snapshot_.settings.learn ? by_model() : by_stock_rules();
    }
    const Flops fastest = std::max(candidate_.usage.projected * most_times_projected, slowest);
    if (speed.source != SpeedSource::benchmark && speed.source != SpeedSource::version_statistics) {
      for (Flops* figure : {&speed.expected, &speed.ranked, &speed.likely}) {
        *figure = std::min(*figure, fastest);
      }
    }
    speed.expected = std::max(speed.expected, slowest);
    speed.likely = std::max(speed.likely, slowest);
    const bool on_gpu = candidate_.usage.resource != cpu_resource;
    speed.nominal = std::max(
        {from_benchmark().expected, on_gpu ? candidate_.usage.projected : Flops{}, slowest});
    speed.results = std::max(host_version_.seconds_per_flop.count, timed_samples());
    speed.has_stock_history = stock_history(host_version_, samples_, 0).samples > 0;
    return speed;
  }

 private:
  [[nodiscard]] double timed_samples() const {
    return static_cast<double>(std::ranges::count_if(samples_, &Sample::is_timed));
  }

  // Over the prior. Where pacing and backup copies would make up for a mistake, a host with a small
  // buffer is believed sooner: if its quick tasks were flukes, it gets at most half a day's work.
  [[nodiscard]] double most_speed_up(double samples) const {
    const double usual = std::pow(speed_up_per_sample, samples);
    if (!snapshot_.settings.finish_batches) return usual;
    const Resource resource = candidate_.usage.resource;
    const Seconds asked = snapshot_.request.demands.at(resource).seconds /
                          Instances{1.0 * instance_count(snapshot_, resource)};
    return std::max(usual, std::min(std::pow(harmless_speed_up_per_sample, samples),
                                    harmless_load / std::max(asked, snapshot_.computing.buffer())));
  }

  [[nodiscard]] Speed from_benchmark() const {
    const Usage& usage = candidate_.usage;
    if (candidate_.version == nullptr) return at(usage.projected, SpeedSource::declared);
    const double cpu_equivalents = usage.cpus.value + (gpu_to_cpu_ratio * usage.gpus.value);
    Speed speed = at(snapshot_.request.host.cpu_speed * cpu_equivalents, SpeedSource::benchmark);
    speed.ranked = usage.projected;
    return speed;
  }

  [[nodiscard]] Speed from_version() const {
    const AppVersion* version = candidate_.version;
    if (version == nullptr || version->pfc_samples <= version_samples_needed ||
        version->pfc_mean <= 0) {
      return from_benchmark();
    }
    return at(candidate_.usage.peak / version->pfc_mean, SpeedSource::version_statistics);
  }

  [[nodiscard]] double apr_time() const {
    const bool from_peak = snapshot_.settings.speed_from_peak_statistics &&
                           host_version_.pfc.mean > 0 && candidate_.version != nullptr;
    return from_peak ? host_version_.pfc.mean / candidate_.usage.peak.value
                     : host_version_.seconds_per_flop.mean;
  }

  [[nodiscard]] Speed by_stock_rules() const {
    return has_stock_apr(host_version_) ? at({1 / apr_time()}, SpeedSource::host_statistics)
                                        : from_version();
  }

  // The median of the other hosts with this hardware, and the number of their accounts.
  [[nodiscard]] Measurement like_hosts() const {
    std::vector<double> times;
    for (const Vote& vote : snapshot_.votes) {
      if (vote.version == candidate_.id) times.push_back(vote.seconds_per_flop);
    }
    if (times.empty()) return {};
    std::ranges::sort(times);
    const double low = times[(times.size() - 1) / 2];
    const double high = times[times.size() / 2];
    // Of two that are far apart one may be false, and would take their mean anywhere.
    return {high > low * reach_per_vote ? std::clamp(1 / from_version().expected.value, low, high)
                                        : std::sqrt(low * high),
            static_cast<double>(times.size())};
  }

  [[nodiscard]] std::optional<Speed> from_previous_version() const {
    const AppVersion* version = candidate_.version;
    std::optional<Speed> speed;
    int latest = -1;
    for (const AppVersion& other : candidate_.app->versions) {
      if (version == nullptr || other.number >= version->number || other.number <= latest ||
          other.platform != version->platform || other.plan_class != version->plan_class) {
        continue;
      }
      const HostAppVersion host_version = snapshot_.host_version(other.id);
      const auto samples = snapshot_.samples(other.id);
      const Measurement known = measure(
          samples, stock_history(host_version, samples, host_version.seconds_per_flop.mean));
      if (known.samples < results_that_prove) continue;
      speed = at({1 / known.seconds_per_flop}, SpeedSource::previous_version);
      speed->spread = known.spread;
      speed->expected =
          std::min(speed->expected, from_version().expected * most_speed_up(known.samples));
      latest = other.number;
    }
    return speed;
  }

  [[nodiscard]] Speed prior(const Measurement& fleet) const {
    const std::optional<Speed> previous = from_previous_version();
    Speed speed = previous.value_or(from_version());
    if (fleet.samples == 0 || (previous && fleet.samples < votes_that_settle)) return speed;

    const double reach = std::pow(reach_per_vote, fleet.samples);
    speed.ranked = {1 / fleet.seconds_per_flop};
    speed.likely = speed.expected =
        std::clamp(speed.ranked, speed.expected / reach, speed.expected * reach);
    speed.source = SpeedSource::like_hosts;
    return speed;
  }

  // Each source counts by its precision, so a host with steady times soon speaks for itself.
  static void rank(Speed& speed, const Measurement& own, const Measurement& fleet) {
    const auto square = [](double x) { return x * x; };
    const double own_weight = own.samples > 0 ? own.samples / square(own.spread) : 0;
    const double fleet_weight = fleet.samples > 0
                                    ? 1 / (square(difference_among_like_hosts) +
                                           (square(spread_of_one_vote) / fleet.samples))
                                    : 0;
    if (own_weight + fleet_weight == 0) return;
    speed.doubt = 1 / std::sqrt(own_weight + fleet_weight);
    if (own_weight == 0) return;
    const double lean = fleet_weight / (own_weight + fleet_weight);
    const double time = own.seconds_per_flop;
    const double others =
        std::clamp(fleet.seconds_per_flop, time / reach_per_vote, time * reach_per_vote);
    speed.ranked = {1 / blend(time, others, lean)};
  }

  [[nodiscard]] Speed by_model() const {
    const Measurement history = stock_history(host_version_, samples_, apr_time());
    const Measurement own = measure(samples_, history);
    const Measurement fleet = history.samples > 0 ? Measurement{} : like_hosts();
    Speed speed = prior(fleet);
    speed.votes = static_cast<int>(fleet.samples);
    rank(speed, own, fleet);
    if (!can_drop_dcf(snapshot_.request)) speed.expected = from_version().expected;
    if (own.samples == 0) return speed;

    double time = own.seconds_per_flop;
    speed.likely = {1 / time};
    const double prior_time = 1 / speed.expected.value;
    if (history.samples == 0 && !can_drop_dcf(snapshot_.request)) {
      // This client's DCF makes the same correction. Ours comes slowly, so that it can give way.
      time = blend(prior_time, time, timed_samples() / Runtime::window);
    } else if (history.samples == 0) {
      // The client's DCF has been correcting the prior, and is about to be turned off.
      const auto count = static_cast<std::size_t>(timed_samples());
      const double weight = count < prior_weights.size() ? prior_weights.at(count) : 0;
      time = blend(time, prior_time * snapshot_.request.dcf, weight);
      time = std::max(time, prior_time / most_speed_up(timed_samples()));
    }
    speed.expected = {1 / time};
    speed.spread = std::max(own.spread, own.samples < results_that_prove ? speed.spread : 0);
    speed.error = speed.spread / std::sqrt(own.samples);
    speed.source = timed_samples() > 0 ? SpeedSource::reports : SpeedSource::host_statistics;
    return speed;
  }

  const Candidate& candidate_;
  const Snapshot& snapshot_;
  HostAppVersion host_version_;
  std::span<const Sample> samples_;
};

}  // namespace

Speed project_speed(const Candidate& candidate, const Snapshot& snapshot) {
  return Projection(candidate, snapshot).result();
}

bool turns_off_dcf(const Snapshot& snapshot) {
  const auto counts = [&](VersionId key) {
    return uses_statistics(snapshot, app_of(key, snapshot.catalog));
  };
  const auto by_validator = [&](const auto& entry) {
    return has_stock_apr(entry.second) && counts(entry.first);
  };
  const auto by_reports = [&](const auto& entry) {
    return snapshot.settings.learn &&
           std::ranges::any_of(entry.second.samples, &Sample::is_timed) && counts(entry.first);
  };
  return can_drop_dcf(snapshot.request) &&
         (std::ranges::any_of(snapshot.host_versions, by_validator) ||
          std::ranges::any_of(snapshot.runtimes, by_reports));
}

bool is_worth_a_trial(const Candidate& other, const Candidate& leader) {
  const Speed& speed = other.speed;
  const bool leader_is_measured = leader.speed.source >= SpeedSource::host_statistics;
  if (!leader_is_measured || other.failing || other.weak_card || other.failures >= 2 ||
      speed.results >= samples_that_settle || speed.source == SpeedSource::host_statistics) {
    return false;
  }
  if (speed.results == 0 && speed.votes < votes_that_settle) return true;
  // One or two samples hide their spread, so the leader's is assumed.
  const double doubt =
      speed.results > 0 && speed.results < results_that_prove && speed.votes < votes_that_settle
          ? std::max(speed.doubt, leader.speed.spread / std::sqrt(speed.results))
          : speed.doubt;
  return speed.ranked * std::exp(trial_optimism * doubt) > leader.speed.ranked;
}

}  // namespace allot::policy
