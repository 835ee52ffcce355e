#include "chaos/volunteers.h"

#include <algorithm>
#include <map>
#include <random>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "chaos/rules.h"
#include "db/allot/newcomers.h"
#include "db/allot/trust.h"
#include "fleet/computer.h"
#include "project/accounts/users.h"
#include "stack/network.h"

namespace allot::chaos {
namespace {

// Accounts are few, so that two hosts of one often call together.
constexpr int account_count = 20;
constexpr int hoarding_accounts = 2;
constexpr int first_trusted_account = 15;
constexpr int lane_count = 48;
constexpr int hosts_per_lane = 5;

constexpr double mishap_probability = 0.005;

double unix_seconds() {
  return Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string token_of(const fleet::FinishedTask& task) {
  return task.stderr_text.substr(0, task.stderr_text.find(';') + 1);
}

}  // namespace

// Its hosts call one after the other.
class Volunteers::Lane {
 public:
  Lane(Volunteers& fleet, int number)
      : fleet_(fleet),
        number_(number),
        random_((fleet.habits_.seed * lane_count) + static_cast<std::uint64_t>(number)) {
    for (int i = 0; i < hosts_per_lane; ++i)
      hosts_.push_back(new_host(((number * hosts_per_lane) + i) * 7 % account_count));
  }

  History run() && {
    for (std::size_t turn = 0; !fleet_.stopping_; ++turn) {
      Host& host = hosts_[turn % hosts_.size()];
      if (host.hoards() && fleet_.winding_up) continue;
      host.hoards() ? hoard(host) : work(host);
      call(host);
      if (happens(0.001))
        std::ignore = ask_nginx(fleet_.uploads.web_socket,
                                happens(0.99) ? "/cgi/health" : "/cgi/metrics", "");
      uploader_.finish_late_ones();
      // What is left waits for deadlines and the life cycle, which needs the CPU.
      if (fleet_.winding_up && host.computer.tasks.empty())
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    uploader_.finish_late_ones(true);
    return std::move(history_);
  }

 private:
  struct Host {
    fleet::Computer computer;
    int account = 0;
    std::optional<fleet::Computer> former;  // As it was at an earlier call.
    std::map<std::string, std::pair<std::string, fleet::UploadCertificate>>
        outputs;  // With the job.

    [[nodiscard]] bool hoards() const { return account < hoarding_accounts; }
  };

  bool happens(double probability) { return std::bernoulli_distribution(probability)(random_); }

  Host new_host(int account) {
    return {{.key = fleet_.keys_.at(static_cast<std::size_t>(account)),
             .name = fmt::format("host{}-{}", number_, ++serial_),
             .cpus = cpus_per_host,
             .seconds = 1e6,
             .instances = cpus_per_host,
             .obedient = true},
            account};
  }

  void work(Host& host) {
    fleet::Computer& computer = host.computer;
    std::size_t count = happens(fleet_.habits_.finish_probability) ? 1 : 0;
    if (fleet_.winding_up) count = computer.tasks.size();
    if (fleet_.uploads.crowding) count = 1;
    for (; count > 0 && !computer.tasks.empty(); --count) {
      const auto& [job, output] = host.outputs.at(computer.tasks.front());
      const auto file = uploader_.upload(output, job, host.account < first_trusted_account);
      if (!file) return;
      host.outputs.erase(computer.tasks.front());
      // While the disk is short, reports make rows grow. MariaDB has lost such rows on a full one.
      const bool is_long = fleet_.uploads.crowding || happens(0.002);
      computer.finished.push_back({computer.tasks.front(),
                                   happens(0.03) ? 1 : 0,
                                   1,
                                   fmt::format("report{}-{};{}", number_, ++serial_,
                                               std::string(is_long ? 60'000 : 0, '.')),
                                   {*file}});
      computer.workload.erase(computer.tasks.front());
      computer.tasks.erase(computer.tasks.begin());
    }
  }

  void hoard(Host& host) {
    if (happens(0.01)) host = new_host(host.account);
    std::erase_if(host.computer.tasks, [&](const std::string& task) {
      return host.computer.workload[task].deadline + 5 < unix_seconds();
    });
  }

  void call(Host& host) {
    fleet::Computer& computer = host.computer;
    computer.extra_xml =
        fleet_.verbose ? "<msg_from_host>" + std::string(20'000, '.') + "</msg_from_host>" : "";
    if (happens(mishap_probability)) {
      if (host.former) note(post(host.former->request()), *host.former, host);
      fleet_.repeated += host.former ? 1 : 0;
      host.former = computer;
    }
    const std::string request = computer.request();
    std::future<fleet::Reply> twin;
    if (happens(mishap_probability))
      twin = std::async(std::launch::async, [&] { return post(request); });
    const fleet::Reply reply = post(request);
    if (twin.valid()) {
      note(twin.get(), computer, host);
      ++fleet_.repeated;
    }
    note(reply, computer, host);

    const bool is_dropped = happens(mishap_probability);
    fleet_.dropped += is_dropped ? 1 : 0;
    if (is_dropped || !reply.is_whole()) {
      ++computer.sequence;
      return;
    }
    computer.accept(reply);
    for (const xml::Element& result : reply.all("result")) {
      const std::string task = result["name"].text();
      if (!host.hoards())
        host.outputs[task] = {result["wu_name"].text(), fleet::certificates_for(reply, task).at(0)};
    }
    check_limits(reply, computer);
  }

  [[nodiscard]] fleet::Reply post(const std::string& request) const {
    fleet::Reply reply(ask_nginx(fleet_.uploads.web_socket, "/cgi", request));
    if (contains(reply.text(), "short of disk space")) ++fleet_.told_of_full_disk;
    if (reply.is_whole() && !reply["project_is_down"]) {
      ++fleet_.served;
    } else {
      ++(reply.is_whole() ? fleet_.refused : fleet_.lost);
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return reply;
  }

  // Even a reply that is then dropped has made its promises.
  void note(const fleet::Reply& reply, const fleet::Computer& sender, const Host& host) {
    if (!reply.is_whole()) return;
    for (const xml::Element& result : reply.all("result")) {
      history_.deliveries.push_back({result["name"].text(), result["wu_name"].text(), sender.name,
                                     host.account, host.hoards(), unix_seconds(),
                                     result["report_deadline"].number().value_or(0)});
    }
    for (const std::string& task : reply.acknowledged()) {
      const auto report = std::ranges::find(sender.finished, task, &fleet::FinishedTask::name);
      history_.acknowledgements.push_back(
          {task, sender.name, report == sender.finished.end() ? "never made" : token_of(*report)});
    }
  }

  // A lost task is sent again whatever else the host holds.
  void check_limits(const fleet::Reply& reply, const fleet::Computer& computer) {
    const auto sent = std::ssize(reply.all("result"));
    const auto held = std::ssize(computer.tasks);
    const bool has_new = sent > 0 && !contains(reply.messages(), "Resent");
    if (sent > most_in_reply || (has_new && held > most_on_host)) {
      history_.excesses.push_back(
          fmt::format("{} was sent {} tasks, and then held {}", computer.name, sent, held));
    }
  }

  Volunteers& fleet_;
  int number_;
  std::mt19937_64 random_;
  Uploader uploader_{fleet_.uploads, random_};
  int serial_ = 0;
  std::vector<Host> hosts_;
  History history_;
};

Volunteers::Volunteers(db::Connection& connection, UploadScene& scene, Habits habits)
    : uploads(scene), habits_(habits) {
  for (int account = 0; account < account_count; ++account) {
    const UserRecord user =
        project::add_user(connection, fmt::format("{}@example.org", account), "");
    if (account >= first_trusted_account) db::trust_user(connection, user.id, user.created);
    // A trial is too short for a new account to prove itself.
    if (account >= hoarding_accounts) db::note_as_proven(connection, user.id);
    keys_.push_back(user.authenticator);
  }
  for (int lane = 0; lane < lane_count; ++lane)
    lanes_.push_back(
        std::async(std::launch::async, [this, lane] { return Lane(*this, lane).run(); }));
}

History Volunteers::stop() {
  stopping_ = true;
  History all;
  for (std::future<History>& lane : std::exchange(lanes_, {})) {
    History part = lane.get();
    std::ranges::move(part.deliveries, std::back_inserter(all.deliveries));
    std::ranges::move(part.acknowledgements, std::back_inserter(all.acknowledgements));
    std::ranges::move(part.excesses, std::back_inserter(all.excesses));
  }
  return all;
}

}  // namespace allot::chaos
