#include "benchmark/whole_job.h"

#include <algorithm>
#include <future>
#include <stdexcept>
#include <thread>

#include <fcntl.h>

#include "base/digest.h"
#include "base/text.h"
#include "fleet/upload.h"

namespace allot::benchmark {
namespace {

using Words = std::vector<std::string>;

// The programs that take a job all the way.
struct Crew {
  std::string config;
  Words submit;  // It gets a line of options for each job on standard input.
  Contender scheduler;
  std::optional<Contender> upload_handler;  // If that is not the scheduler.
  std::vector<Words> daemons;
};

// The stock programs read these line by line.
void write_templates(const fs::path& project) {
  write_file(project / "templates/in",
             fmt::format("<input_template>\n<workunit>\n<rsc_fpops_est>{}</rsc_fpops_est>\n"
                         "<min_quorum>1</min_quorum>\n<target_nresults>1</target_nresults>\n"
                         "</workunit>\n</input_template>\n",
                         task_seconds * fleet::Computer{}.speed));
  write_file(project / "templates/out",
             "<output_template>\n<file_info>\n<name><OUTFILE_0/></name>\n<generated_locally/>\n"
             "<upload_when_present/>\n<max_nbytes>100000</max_nbytes>\n<url><UPLOAD_URL/></url>\n"
             "</file_info>\n<result>\n<file_ref>\n<file_name><OUTFILE_0/></file_name>\n"
             "<open_name>out</open_name>\n</file_ref>\n</result>\n</output_template>\n");
}

Crew own_crew(const Contest& contest) {
  return {.config = "<allot_life_cycle/>",
          .submit = {sibling_program("allot"), "submit", "app", "--count",
                     std::to_string(contest.setup.jobs), "--command-line", "{n}", "--output", "out",
                     "--copies", "1", "--runtime", fmt::format("{}", task_seconds)},
          .scheduler = contest.contenders.front()};
}

Crew stock_crew(const fs::path& tree) {
  const auto daemon = [&](const char* name, Words arguments = {}) {
    arguments.insert(arguments.begin(), {tree / "sched" / name, "--sleep_interval", "1"});
    return arguments;
  };
  return {
      .config =
          "<shmem_work_items>1000</shmem_work_items>"
          "<feeder_query_size>4000</feeder_query_size>",
      .submit = {tree / "tools/create_work", "--appname", "app", "--wu_name", "job",
                 "--wu_template", "templates/in", "--result_template", "templates/out", "--stdin"},
      .scheduler = {.program = tree / "sched/fcgi", .processes = 4, .helper = daemon("feeder")},
      .upload_handler =
          Contender{.program = tree / "sched/fcgi_file_upload_handler", .processes = 4},
      .daemons = {daemon("transitioner"), daemon("sample_bitwise_validator", {"--app", "app"}),
                  daemon("batch_collect_assimilator", {"--app", "app"}), daemon("file_deleter")}};
}

// One crew's run.
class JobRun {
 public:
  JobRun(const Contest& contest, const Crew& crew)
      : load_(contest.load),
        jobs_(contest.setup.jobs),
        testbed_({.config = contest.setup.config + crew.config,
                  .jobs = 0,
                  .hosts = contest.setup.hosts}),
        scheduler_(crew.scheduler, testbed_.folder()) {
    write_templates(testbed_.folder());
    if (crew.upload_handler) upload_handler_.emplace(*crew.upload_handler, testbed_.folder());
    for (const Words& words : crew.daemons) daemons_.emplace_back(command(words, "cgi-bin"));
    (void)drive(scheduler_, testbed_.computers(), {.in_flight = load_.in_flight, .tasks = 0});
  }

  Figures measure(const Words& submit) {
    const auto start = std::chrono::steady_clock::now();
    const double database_before = testbed_.effort().cpu_seconds;
    const double servers_before = servers_seconds();
    const double submitting = run_submission(submit);
    wait_for(db::Sql("result"));
    compute();
    wait_for(db::Sql("workunit WHERE file_delete_state = {}", Stage::done));

    const double ms_per_job = 1e3 / jobs_;
    const double database = testbed_.effort().cpu_seconds - database_before;
    const double servers = servers_seconds() - servers_before;
    const Seconds taken = std::chrono::steady_clock::now() - start;
    return {{"answers_kept", answers_kept()},
            {"jobs_per_second", jobs_ / taken.count()},
            {"requests_per_job", requests_ / static_cast<double>(jobs_)},
            {"cpu_ms_per_job", ms_per_job * (submitting + servers + database)},
            {"submit_cpu_ms_per_job", ms_per_job * submitting},
            {"servers_cpu_ms_per_job", ms_per_job * servers},
            {"database_cpu_ms_per_job", ms_per_job * database}};
  }

 private:
  static constexpr std::size_t output_bytes = 1000;

  [[nodiscard]] Command command(const Words& words, const char* folder) const {
    return {.arguments = words,
            .directory = testbed_.folder() / folder,
            .output = testbed_.folder() / "programs.out",
            .environment = {{"BOINC_PROJECT_DIR", testbed_.folder()}}};
  }

  double run_submission(const Words& words) {
    std::string lines;
    for (int n = 1; n <= jobs_; ++n) lines += fmt::format("--command_line {}\n", n);
    const fs::path list = testbed_.folder() / "jobs";
    write_file(list, lines);
    const Descriptor input(open(list.c_str(), O_RDONLY | O_CLOEXEC));
    Command submit = command(words, ".");
    submit.input = input.get();
    Process process(submit);
    process.require_success();
    return process.cpu_seconds();
  }

  // Until there is such a row for each job. It looks seldom, as the database's time is counted.
  void wait_for(const db::Sql& rows) {
    db::Connection connection(testbed_.project().options.database);
    auto moved = std::chrono::steady_clock::now();
    for (int last = 0; last < jobs_;) {
      const int count = connection.value<int>(db::Sql("SELECT COUNT(*) FROM {}", rows));
      if (std::exchange(last, count) != count) moved = std::chrono::steady_clock::now();
      if (std::chrono::steady_clock::now() - moved > std::chrono::minutes{1}) {
        throw std::runtime_error(fmt::format("the jobs are stuck; the programs said:\n{:.2000}",
                                             read_file(testbed_.folder() / "programs.out")));
      }
      if (last < jobs_) std::this_thread::sleep_for(std::chrono::milliseconds{500});
    }
  }

  void compute() {
    std::vector<fleet::Computer>& computers = testbed_.computers();
    const auto lanes = std::min(static_cast<std::size_t>(load_.in_flight), computers.size());
    const auto start = std::chrono::steady_clock::now();
    const auto work = [&, lanes](std::size_t lane) {
      for (std::size_t i = lane; reported_ < jobs_ && !has_failed_;) {
        fleet::Computer& computer = computers[i];
        i = i + lanes < computers.size() ? i + lanes : lane;
        if (sent_ >= jobs_ && computer.finished.empty()) {
          std::this_thread::sleep_for(std::chrono::milliseconds{1});
          continue;
        }
        const int turn = requests_++;
        if (load_.rate > 0) std::this_thread::sleep_until(start + Seconds{turn / load_.rate});
        take_turn(computer);
      }
    };
    std::vector<std::future<void>> running;
    running.reserve(lanes);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      running.push_back(std::async(std::launch::async, [&, lane] {
        try {
          work(lane);
        } catch (...) {
          has_failed_ = true;
          throw;
        }
      }));
    }
    for (std::future<void>& lane : running) lane.get();
  }

  // Reports the last tasks, fetches new ones, and uploads their outputs.
  void take_turn(fleet::Computer& computer) {
    static const std::string output(output_bytes, 'x');
    computer.instances = sent_ < jobs_ ? load_.tasks : 0;
    computer.seconds = std::min(1.0, computer.instances);
    const fleet::Reply reply(scheduler_.answer(computer.request()));
    if (!reply.is_whole() || reply["project_is_down"])
      throw std::runtime_error("the scheduler answered:\n" + reply.text());
    reported_ += static_cast<int>(reply.acknowledged().size());
    sent_ += static_cast<int>(reply.tasks().size());
    computer.accept(reply);
    computer.finish_all(0, task_seconds);
    // So that a feeder that has run dry is not charged for a storm of empty replies.
    if (computer.finished.empty() && sent_ < jobs_)
      std::this_thread::sleep_for(std::chrono::seconds{1});

    for (fleet::FinishedTask& task : computer.finished) {
      if (!task.files.empty()) continue;
      const fleet::UploadCertificate file = fleet::certificates_for(reply, task.name).at(0);
      const std::string answer =
          (upload_handler_ ? *upload_handler_ : scheduler_)
              .answer(fleet::upload_request(file, output), "/file_upload_handler");
      if (!contains(answer, "<status>0</status>"))
        throw std::runtime_error("the upload handler answered:\n" + answer);
      task.files.push_back({file.name, output.size(), md5_hex(output)});
    }
  }

  [[nodiscard]] double servers_seconds() const {
    double seconds = scheduler_.cpu_seconds();
    if (upload_handler_) seconds += upload_handler_->cpu_seconds();
    for (const Process& daemon : daemons_) seconds += daemon.cpu_seconds();
    return seconds;
  }

  [[nodiscard]] double answers_kept() const {
    double count = 0;
    for (const auto& entry : fs::recursive_directory_iterator(testbed_.folder() / "results")) {
      if (entry.is_regular_file() && entry.file_size() == output_bytes) ++count;
    }
    return count;
  }

  Load load_;
  int jobs_;
  Testbed testbed_;
  Server scheduler_;
  std::optional<Server> upload_handler_;
  std::deque<Process> daemons_;
  std::atomic<int> requests_ = 0;
  std::atomic<int> sent_ = 0;
  std::atomic<int> reported_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

std::vector<Figures> measure_whole_jobs(const Contest& contest, const fs::path& stock) {
  if (contest.load.tasks == 0)
    throw std::invalid_argument("--whole-job needs --tasks of 1 or more");
  std::vector<Crew> crews{own_crew(contest)};
  if (!stock.empty()) crews.push_back(stock_crew(fs::canonical(stock)));
  std::vector<std::vector<Figures>> runs(crews.size());
  for (int run = 0; run < contest.runs; ++run) {
    for (std::size_t i = 0; i < crews.size(); ++i)
      runs[i].push_back(JobRun(contest, crews[i]).measure(crews[i].submit));
  }
  std::vector<Figures> medians(runs.size());
  std::ranges::transform(runs, medians.begin(), median_of);
  return medians;
}

}  // namespace allot::benchmark
