#include "policy/batches/foresight.h"

#include <cmath>
#include <queue>
#include <span>

namespace allot::policy {
namespace {

// A task is waited for while it is expected within so many typical tasks' time, or within a share
// of the batch's age. Many late tasks come back by themselves, and waiting costs little beside the
// time that the batch has taken anyway.
constexpr double patience_in_tasks = 1.5;
constexpr double patience_in_age = 0.2;
constexpr Seconds least_patience{45};

// Patience runs out as the open tasks fall below this share of the jobs, since backups then cost
// little. For a silent host it ends at this part of a typical task.
constexpr double crowded_share = 0.2;
constexpr double last_patience_in_tasks = 0.7;

// A host that has been away for some time is expected to stay away so many times as long.
constexpr double absence_ahead = 2;

// The last tasks may take this long on their hosts, by either measure.
constexpr double longest_in_tasks = 1.3;
constexpr double longest_in_age = 0.11;

// The part of the patience by which a batch ends later than its rate suggests.
constexpr double tail_share = 0.7;

constexpr double calls_until_the_end = 20;
constexpr double most_calls_a_second = 10;  // That the whole fleet is asked for.
constexpr Seconds shortest_interval{60};
constexpr Seconds longest_interval{3600};
constexpr Seconds lateness_of_a_call{15};

constexpr std::size_t most_spare_tasks = 3;
// Each backup raises its job's limits, so those would never end a series of failing ones.
constexpr int failures_that_end_backups = 3;
// Of a batch's jobs, those that may have a backup of a task whose host is still calling. Such a
// task may simply be a long one.
constexpr double share_of_races = 0.03;

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct Arrival {
  Seconds in{};
  Straggle why = Straggle::slow;
  HostId host{};
};

class Seer {
 public:
  Seer(const BatchView& batch, TimePoint now)
      : batch_(batch), now_(now), last_sent_(batch.started) {
    std::vector<double> ratios;
    std::vector<double> times;
    std::vector<double> sizes;
    for (const BatchView::Return& task : batch.returns) {
      Record& record = records_[task.host];
      record.elapsed += task.elapsed;
      record.nominal += task.nominal;
      record.last_report = std::max(record.last_report, task.received);
      last_sent_ = std::max(last_sent_, task.sent);
      sizes.push_back(task.estimate.value);
      if (task.nominal > Seconds{}) ratios.push_back(task.elapsed / task.nominal);
      times.push_back((task.elapsed / host_of(task.host).availability).count());
    }
    slowness_ = median_of(ratios);
    usual_size_ = {median_of(sizes)};
    for (const BatchView::Flight& task : batch.flights) {
      last_sent_ = std::max(last_sent_, task.sent);
      if (batch.returns.empty()) times.push_back(duration_of(task).count());
    }
    typical_ = Seconds{median_of(times)};
  }

  Foresight foresee(Seconds usual_interval) {
    const Seconds drain = typical_ * batch_.unsent / std::max(1.0, batch_.fleet.cpus);
    const Seconds age = (now_ - batch_.started) + drain;
    const double open = batch_.unsent + static_cast<double>(batch_.flights.size());
    const double crowd = std::min(1.0, open / std::max(1.0, crowded_share * batch_.size));
    const Seconds patience =
        std::max({least_patience, patience_in_age * age * crowd,
                  std::lerp(last_patience_in_tasks, patience_in_tasks, crowd) * typical_});
    interval_ = std::max(
        std::clamp((drain + patience) / calls_until_the_end, shortest_interval, longest_interval),
        Seconds{batch_.fleet.hosts / most_calls_a_second});
    if (usual_interval > Seconds{}) interval_ = std::min(interval_, usual_interval);
    // While nobody takes a task, ever slower hosts will do.
    const Seconds longest =
        std::max({least_patience, longest_in_tasks * typical_, longest_in_age * age}) +
        (now_ - last_sent_);
    const BatchOutlook outlook{
        batch_.unsent,
        batch_.fleet.cpus,
        slowness_,
        drain + longest,
        interval_,
        tail_share * crowd * std::max(patience_in_tasks * typical_, patience_in_age * age),
        usual_size_};
    return {outlook, batch_.is_near_its_end() ? backups(drain, patience) : std::vector<Backup>{}};
  }

 private:
  struct Record {
    Seconds elapsed{};
    Seconds nominal{};
    TimePoint last_report;
  };

  [[nodiscard]] BatchView::Host host_of(HostId id) const {
    const auto found = batch_.hosts.find(id);
    BatchView::Host host = found != batch_.hosts.end() ? found->second : BatchView::Host{};
    host.availability = std::clamp(host.availability, 0.01, 1.0);
    return host;
  }

  [[nodiscard]] Record record_of(HostId id) const {
    const auto found = records_.find(id);
    return found != records_.end() ? found->second : Record{};
  }

  // By what its host has done in this batch, or else by what the others have.
  [[nodiscard]] Seconds duration_of(const BatchView::Flight& task) const {
    const Record record = record_of(task.host);
    const double usual = slowness_ > 0 ? slowness_ : 1;
    return task.nominal * (record.nominal > Seconds{} ? record.elapsed / record.nominal : usual) /
           host_of(task.host).availability;
  }

  // A client runs its tasks in the order in which they came. One that is late is expected to be as
  // late again.
  void follow_host(std::span<const BatchView::Flight> tasks) {
    const HostId id = tasks.front().host;
    const BatchView::Host host = host_of(id);
    const Seconds silence = now_ - host.last_contact;
    const bool is_silent = silence > 2 * interval_ + lateness_of_a_call;
    std::priority_queue<Seconds, std::vector<Seconds>, std::greater<>> free_in;
    for (const BatchView::Flight& task : tasks) {
      const Seconds duration = duration_of(task);
      Arrival arrival{.host = id};
      if (std::ssize(free_in) >= std::max(1, host.cpus)) {
        arrival.in = free_in.top() + duration;
        free_in.pop();
      } else {
        const Seconds late =
            now_ - std::max(task.sent, record_of(id).last_report) - duration - interval_;
        arrival.in = std::max({Seconds{}, task.sent - now_ + duration, late});
        if (late > Seconds{}) arrival.why = Straggle::overdue;
      }
      free_in.push(arrival.in);
      if (is_silent) arrival = {arrival.in + (absence_ahead * silence), Straggle::silent, id};
      arrivals_[task.job].push_back(arrival);
    }
  }

  void follow_flights() {
    std::vector<BatchView::Flight> flights = batch_.flights;
    std::ranges::sort(flights, {},
                      [](const auto& task) { return std::tuple(task.host, task.sent, task.job); });
    for (auto first = flights.begin(); first != flights.end();) {
      const auto last = std::ranges::find_if(
          first, flights.end(), [&](const auto& task) { return task.host != first->host; });
      follow_host({first, last});
      first = last;
    }
  }

  std::vector<Backup> backups(Seconds drain, Seconds patience) {
    follow_flights();
    std::vector<Backup> wanted;
    double races = 0;
    for (auto& [id, arrivals] : arrivals_) {
      const auto job = batch_.jobs.find(id);
      if (job == batch_.jobs.end() || job->second.wanted <= 0 ||
          job->second.failures >= failures_that_end_backups)
        continue;
      const auto needed = static_cast<std::size_t>(job->second.wanted);
      const std::size_t unsent = job->second.has_unsent ? 1 : 0;
      const auto is_live = [](const Arrival& task) { return task.why != Straggle::silent; };
      const bool is_raced =
          static_cast<std::size_t>(std::ranges::count_if(arrivals, is_live)) + unsent > needed;
      races += is_raced ? 1 : 0;
      if (unsent > 0 || is_raced || arrivals.size() < needed ||
          arrivals.size() >= needed + most_spare_tasks)
        continue;
      std::ranges::sort(arrivals, {}, &Arrival::in);
      const Arrival& last = arrivals[needed - 1];
      if (last.in >
          drain + (is_live(last) ? std::max(patience, patience_in_tasks * typical_) : patience))
        wanted.push_back({id, last.host, last.why, last.in});
    }
    std::ranges::stable_sort(wanted, std::greater{}, &Backup::expected_in);
    std::vector<Backup> chosen;
    const double most_races = std::max(4.0, share_of_races * batch_.size);
    for (const Backup& backup : wanted) {
      if (backup.why == Straggle::silent || ++races <= most_races) chosen.push_back(backup);
    }
    return chosen;
  }

  const BatchView& batch_;
  TimePoint now_;
  TimePoint last_sent_;
  std::map<HostId, Record> records_;
  double slowness_ = 0;
  Fpops usual_size_;
  Seconds typical_{};  // On the clock, so with the time for which hosts are off.
  Seconds interval_{};
  std::map<WorkunitId, std::vector<Arrival>> arrivals_;
};

}  // namespace

Foresight foresee(const BatchView& batch, Seconds usual_interval, TimePoint now) {
  return Seer(batch, now).foresee(usual_interval);
}

}  // namespace allot::policy
