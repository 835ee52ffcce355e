#include "config/reservations/reservations.h"

#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/digest.h"
#include "base/text.h"
#include "config/reservations/calendar.h"
#include "config/reservations/maui_syntax.h"

namespace allot::config {
namespace {

constexpr std::size_t largest_reservations_file = 4'000'000;
constexpr std::size_t most_reservations = 500;
constexpr int deepest_booking = 60;
constexpr int largest_id = std::numeric_limits<int>::max();

// A steering deadline is under three minutes away, and must be renewed before it passes.
constexpr std::chrono::seconds longest_poll_interval{120};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

template <class Value>
Value one_of(std::string_view word, const std::map<std::string, Value>& choices) {
  const auto found = choices.find(maui::capitals(word));
  if (found != choices.end()) return found->second;
  std::vector<std::string_view> names;
  names.reserve(choices.size());
  for (const auto& [name, value] : choices) names.emplace_back(name);
  refuse("expected {}, not \"{}\"", fmt::join(names, " or "), head(word, 60));
}

void read_resources(StandingReservation& reservation, std::string_view text) {
  for (const std::string_view item : split(text, ";,")) {
    const std::size_t end = std::min(item.find_first_of(":="), item.size());
    const bool is_cpus = one_of<bool>(item.substr(0, end), {{"PROCS", true}, {"MEM", false}});
    const std::string_view amount = item.substr(std::min(end + 1, item.size()));
    if (!is_cpus) {
      reservation.task_memory = megabyte * maui::whole_number(amount, 0, largest_id);
    } else {
      reservation.task_cpus = {lower(amount) == "all" ? 0.0 : maui::whole_number(amount, 1, 65536)};
    }
  }
}

// Empty if there is none.
std::string_view flaw_of(const StandingReservation& reservation) {
  const Seconds period = reservation.period == Period::week ? 7 * one_day : one_day;
  const bool has_window = reservation.start.count() > 0 || reservation.end.count() > 0;
  if (reservation.period == Period::infinity && has_window)
    return "has PERIOD=INFINITY, and so can have no STARTTIME or ENDTIME";
  if (reservation.period != Period::day && !reservation.days.all())
    return "has DAYS, which needs PERIOD=DAY";
  if (reservation.start >= period || reservation.end > period)
    return "has a window that is longer than its period";
  if (reservation.end.count() > 0 && reservation.end <= reservation.start) {
    return "does not end after it starts; a window across midnight takes two reservations";
  }
  if (reservation.tasks == 0 && reservation.hosts.empty()) return "needs TASKCOUNT or HOSTLIST";
  if (reservation.tasks > 0 && reservation.tasks < reservation.least_per_host)
    return "has a TASKCOUNT below its TPN";
  if (reservation.task_cpus.value == 0 && reservation.least_per_host > 1)
    return "has a TPN above 1, which needs RESOURCES=PROCS:n";
  if (reservation.owner_preempts && !reservation.owner) return "has OWNERPREEMPT and no OWNER";
  return {};
}

class ReservationsReader {
 public:
  explicit ReservationsReader(ReservationsFile& file)
      : file_(file), dedicated_hosts_(file.dedicated_hosts) {}

  void read() {
    for (const auto& [number, text] : maui::lines_of(file_.text)) {
      line_ = number;
      try {
        read(maui::read_statement(text));
      } catch (const std::invalid_argument& error) {
        fault(line_, error.what());
      }
    }
    // A line that was refused would make others look wrong too.
    if (!file_.faults.empty()) return;
    resolve_classes();
    resolve_reservations();
    note_doubts();
    std::ranges::stable_sort(file_.faults, {}, &Fault::line);
  }

 private:
  struct ClassQos {
    std::string usual;
    std::vector<std::string> allowed;
    int line = 0;
  };

  void fault(int line, std::string message) {
    file_.faults.push_back({reservations_file, line, std::move(message)});
  }

  void read(const maui::Statement& statement) {
    using Setter =
        bool (ReservationsReader::*)(const std::string&, const std::string&, const std::string&);
    static const std::map<std::string_view, Setter> setters{
        {"QOSCFG", &ReservationsReader::set_qos},
        {"CLASSCFG", &ReservationsReader::set_class},
        {"GROUPCFG", &ReservationsReader::set_group},
        {"NODECFG", &ReservationsReader::set_node},
        {"SRCFG", &ReservationsReader::set_reservation}};
    const auto setter = setters.find(statement.keyword);
    if (setter == setters.end()) {
      set_parameter(statement);
      return;
    }
    if (statement.name.empty()) refuse("{0} needs a name, as in {0}[name]", statement.keyword);
    if (lower(statement.name) == "default")
      refuse("{}[DEFAULT] is not supported; name each one", statement.keyword);
    (this->*setter->second)(statement.name, "", "");  // The name alone declares it.
    for (const auto& [attribute, value] : statement.attributes) {
      try {
        if (!(this->*setter->second)(statement.name, attribute, value)) {
          fault(line_,
                fmt::format("unknown attribute {} of {}", head(attribute, 60), statement.keyword));
        }
      } catch (const std::invalid_argument& error) {
        fault(line_, fmt::format("{}: {}", attribute, error.what()));
      }
    }
  }

  void set_parameter(const maui::Statement& statement) {
    const std::string& value = statement.value;
    if (statement.keyword == "PREEMPTPOLICY") {
      dedicated_hosts_.preemption = one_of<Preemption>(
          value, {{"SUSPEND", Preemption::suspend}, {"REQUEUE", Preemption::requeue}});
    } else if (statement.keyword == "RMPOLLINTERVAL") {
      dedicated_hosts_.poll_interval = maui::duration(value);
      file_.poll_interval_line = line_;
      if (dedicated_hosts_.poll_interval < Seconds{1} ||
          dedicated_hosts_.poll_interval > longest_poll_interval)
        refuse("RMPOLLINTERVAL must be from 1 second to 2 minutes");
    } else if (statement.keyword == "MAXPREEMPTIONS") {
      dedicated_hosts_.most_preemptions = maui::whole_number(value, 0, 1000);
    } else if (statement.keyword == "TIMEZONE") {
      if (!is_time_zone(value))
        refuse("unknown time zone \"{}\"; name one such as Europe/Berlin", head(value, 60));
      dedicated_hosts_.time_zone = value;
    } else {
      refuse("unknown parameter {}", head(statement.keyword, 60));
    }
  }

  // These return false for an unknown attribute.
  bool set_qos(const std::string& name, const std::string& attribute, const std::string& value) {
    JobClass& flags = qos_[lower(name)];
    if (attribute != "QFLAGS") return attribute.empty();
    for (const std::string_view flag : maui::list(value)) {
      *one_of<bool*>(flag, {{"PREEMPTOR", &flags.preemptor}, {"PREEMPTEE", &flags.preemptee}}) =
          true;
    }
    return true;
  }

  bool set_class(const std::string& name, const std::string& attribute, const std::string& value) {
    JobClass& job_class = dedicated_hosts_.classes[lower(name)];
    if (attribute == "QDEF" || attribute == "QLIST") {
      ClassQos& qos = class_qos_[lower(name)];
      qos.line = line_;
      for (const std::string_view item : split(value, ",:^&")) {
        qos_uses_.try_emplace(lower(item), line_);
        (attribute == "QDEF" ? qos.usual : qos.allowed.emplace_back()) = lower(item);
      }
    } else if (attribute == "MAX.PROC" || attribute == "MAXPROCPERJOB") {
      job_class.most_cpus = {1.0 * maui::whole_number(value, 1, 65536)};
    } else if (attribute == "MAX.WCLIMIT") {
      job_class.wall_limit = maui::duration(value);
    } else if (attribute == "WCOVERRUN") {
      job_class.overrun = maui::duration(value);
    } else {
      return attribute.empty();
    }
    return true;
  }

  bool set_group(const std::string& name, const std::string& attribute, const std::string& value) {
    std::set<UserId>& users = dedicated_hosts_.groups[lower(name)];
    if (attribute != "USERS") return attribute.empty();
    for (const std::string_view id : maui::list(value)) {
      const UserId user{maui::whole_number(id, 1, largest_id)};
      users.insert(user);
      file_.users.try_emplace(user, line_);
    }
    return true;
  }

  bool set_node(const std::string& name, const std::string& attribute,
                const std::string& /*value*/) {
    if (!to_number(name)) refuse("NODECFG takes a host's id, not \"{}\"", name);
    const HostId host{maui::whole_number(name, 1, largest_id)};
    dedicated_hosts_.hosts.insert(host);
    file_.hosts.try_emplace(host, line_);
    return attribute.empty();
  }

  bool set_reservation(const std::string& name, const std::string& attribute,
                       const std::string& value) {
    const auto [entry, is_new] =
        reservations_.try_emplace(lower(name), dedicated_hosts_.reservations.size());
    if (is_new) {
      dedicated_hosts_.reservations.push_back({name});
      window_lines_.push_back(line_);
      file_.reservations[name] = line_;
      if (reservations_.size() == most_reservations + 1)
        refuse("there are more than {} reservations", most_reservations);
    }
    StandingReservation& reservation = dedicated_hosts_.reservations[entry->second];
    if (set_window(reservation, attribute, value)) {
      if (attribute.ends_with("TIME")) window_lines_[entry->second] = line_;
      return true;
    }
    return attribute.empty() || set_size(reservation, attribute, value) ||
           set_access(reservation, attribute, value);
  }

  static bool set_window(StandingReservation& reservation, const std::string& attribute,
                         const std::string& value) {
    if (attribute == "STARTTIME" || attribute == "ENDTIME") {
      (attribute == "ENDTIME" ? reservation.end : reservation.start) = maui::clock_time(value);
    } else if (attribute == "PERIOD") {
      reservation.period = one_of<Period>(
          value, {{"DAY", Period::day}, {"WEEK", Period::week}, {"INFINITY", Period::infinity}});
    } else if (attribute == "DAYS") {
      reservation.days = maui::weekdays(value);
    } else if (attribute == "DEPTH") {
      reservation.depth = maui::whole_number(value, 1, deepest_booking);
    } else {
      return false;
    }
    return true;
  }

  bool set_size(StandingReservation& reservation, const std::string& attribute,
                const std::string& value) {
    if (attribute == "TASKCOUNT" || attribute == "TPN") {
      (attribute == "TPN" ? reservation.least_per_host : reservation.tasks) =
          maui::whole_number(value, 1, 10'000'000);
    } else if (attribute == "RESOURCES") {
      read_resources(reservation, value);
    } else if (attribute == "HOSTLIST") {
      for (const std::string_view id : maui::list(value)) {
        const HostId host{maui::whole_number(id, 1, largest_id)};
        reservation.hosts.insert(host);
        host_uses_.try_emplace(host, line_);
      }
    } else if (attribute == "FLAGS") {
      for (const std::string_view flag : maui::list(value)) {
        *one_of<bool*>(flag, {{"SPACEFLEX", &reservation.floats},
                              {"OWNERPREEMPT", &reservation.owner_preempts}}) = true;
      }
    } else {
      return false;
    }
    return true;
  }

  bool set_access(StandingReservation& reservation, const std::string& attribute,
                  const std::string& value) {
    const auto entry = [&](std::string_view text, bool is_group) {
      AccessEntry found = maui::access_entry(text, is_group);
      (is_group ? group_uses_ : file_.apps).try_emplace(found.name, line_);
      return found;
    };
    if (attribute == "CLASSLIST" || attribute == "GROUPLIST") {
      for (const std::string_view item : maui::list(value))
        reservation.access.push_back(entry(item, attribute == "GROUPLIST"));
    } else if (attribute == "OWNER") {
      reservation.owner = entry(
          after(value, ":"),
          one_of<bool>(value.substr(0, value.find(':')), {{"GROUP", true}, {"CLASS", false}}));
    } else if (attribute == "ACCESS") {
      one_of<bool>(value, {{"DEDICATED", true}});
    } else {
      return false;
    }
    return true;
  }

  void resolve_classes() {
    for (const auto& [name, line] : qos_uses_) {
      if (!qos_.contains(name))
        fault(line, fmt::format("unknown QOS {0}; define it with QOSCFG[{0}]", name));
    }
    for (const auto& [name, qos] : class_qos_) {
      const std::string& usual =
          qos.usual.empty() && !qos.allowed.empty() ? qos.allowed.front() : qos.usual;
      if (!qos.allowed.empty() && std::ranges::count(qos.allowed, usual) == 0) {
        fault(qos.line, fmt::format("the QDEF of class {} is not in its QLIST", name));
      }
      dedicated_hosts_.classes[name].preemptor = qos_[usual].preemptor;
      dedicated_hosts_.classes[name].preemptee = qos_[usual].preemptee;
    }
    std::erase_if(file_.apps,
                  [&](const auto& use) { return dedicated_hosts_.classes.contains(use.first); });
  }

  void resolve_reservations() {
    for (const auto& [host, line] : host_uses_) {
      if (!dedicated_hosts_.hosts.contains(host))
        fault(line, fmt::format("unknown host {0}; mark it as dedicated with NODECFG[{0}]",
                                number(host)));
    }
    for (std::size_t i = 0; i < dedicated_hosts_.reservations.size(); ++i) {
      const StandingReservation& reservation = dedicated_hosts_.reservations[i];
      if (const std::string_view flaw = flaw_of(reservation); !flaw.empty())
        fault(window_lines_[i], fmt::format("reservation {} {}", reservation.name, flaw));
    }
  }

  void note_doubts() {
    for (const auto& [name, line] : group_uses_) {
      if (!dedicated_hosts_.groups.contains(name))
        file_.doubts.push_back(
            {reservations_file, line,
             fmt::format("group {0} has no members; name them with GROUPCFG[{0}] USERS=", name)});
    }
    for (std::size_t i = 0; i < dedicated_hosts_.reservations.size(); ++i) {
      const StandingReservation& reservation = dedicated_hosts_.reservations[i];
      if (std::ranges::all_of(reservation.access, &AccessEntry::denied))
        file_.doubts.push_back(
            {reservations_file, window_lines_[i],
             fmt::format("reservation {} admits nobody, so its hosts will be idle",
                         reservation.name)});
    }
  }

  ReservationsFile& file_;
  DedicatedHosts& dedicated_hosts_;
  int line_ = 0;
  std::map<std::string, JobClass> qos_;  // Only their flags.
  std::map<std::string, ClassQos> class_qos_;
  std::map<std::string, std::size_t> reservations_;
  std::vector<int>
      window_lines_;  // For each reservation: where its times are, or else where it begins.
  std::map<std::string, int> qos_uses_;
  std::map<HostId, int> host_uses_;
  std::map<std::string, int> group_uses_;
};

}  // namespace

ReservationsFile read_reservations(std::string text) {
  ReservationsFile file{std::move(text)};
  file.dedicated_hosts.digest = md5_hex(file.text);
  if (file.text.size() > largest_reservations_file) {
    file.faults.push_back({reservations_file, 1, "the file is larger than 4 MB"});
  } else {
    ReservationsReader(file).read();
  }
  return file;
}

}  // namespace allot::config
