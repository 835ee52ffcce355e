#include "project/jobs/staging.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/digest.h"
#include "db/batches/batches.h"
#include "project/files/storage.h"
#include "project/submitters/quota.h"

namespace allot::project {
namespace {

fs::path public_path(const config::Project& project, const fs::path& name) {
  return project.directory / project.options.download_dir / name;
}

fs::path staging_root(const config::Project& project) { return public_path(project, ".staging"); }

fs::path lock_file_of(const config::Project& project, const std::string& token) {
  return staging_root(project) / (token + ".lock");
}

// A staged file with a public name is its submission's claim to remove that name.
void clear_away(db::Connection& connection, const config::Project& project,
                const std::string& token) {
  const fs::path folder = staging_root(project) / token;
  if (!db::has_committed_files(connection, token) && fs::exists(folder)) {
    for (const fs::directory_entry& claim : fs::recursive_directory_iterator(folder)) {
      const Descriptor turn = lock_folder(staging_root(project));
      const fs::path published = public_path(project, claim.path().lexically_relative(folder));
      if (std::error_code gone; fs::equivalent(claim, published, gone)) fs::remove(published);
    }
  }
  fs::remove_all(folder);
  db::forget_committed_files(connection, token);
  fs::remove(lock_file_of(project, token));
}

}  // namespace

StagedFile measure(const Content& content) {
  StagedFile file;
  Md5 digest;
  content([&](std::string_view bytes) {
    digest.add(bytes);
    file.size += bytes.size();
  });
  file.md5 = std::move(digest).hex();
  return file;
}

Staging::Staging(db::Connection& connection, const config::Project& project, double room)
    : connection_(connection), project_(project), room_(room), token_(random_token()) {
  sweep_staging(connection, project);
}

Staging::~Staging() {
  try {
    if (lock_) clear_away(connection_, project_, token_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The next sweep does it.
  }
}

StagedFile Staging::stage(const Content& content) {
  if (!lock_) {
    const Descriptor turn = lock_folder(staging_root(project_));
    const fs::path path = lock_file_of(project_, token_);
    lock_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0664));
    if (!lock_ || flock(lock_.get(), LOCK_EX) != 0) throw_errno("cannot lock " + path.string());
  }
  const fs::path draft = staging_root(project_) / token_ / ('.' + std::to_string(++drafts_));
  GuardedFile output(project_, draft, Writer::adding);
  StagedFile file = measure([&](const Sink& sink) {
    content([&](std::string_view bytes) {
      staged_ += static_cast<double>(bytes.size());
      if (staged_ > room_) throw quota_exceeded(room_);
      sink(bytes);
      output.write(bytes);
    });
  });
  output.sync();
  fs::permissions(draft, world_readable);
  file.draft = draft;
  return file;
}

bool Staging::adopt(const std::string& name) {
  const Descriptor turn = lock_folder(staging_root(project_));
  return adopt_in_turn(name);
}

// Whoever put it there may yet fail, and must then leave it to us.
bool Staging::adopt_in_turn(const std::string& name) {
  if (!fs::exists(public_path(project_, name))) return false;
  for (const fs::path& other : visible_entries(staging_root(project_))) {
    std::error_code no_claim;
    if (other.filename() != token_) fs::remove(other / name, no_claim);
  }
  return true;
}

void Staging::publish(const StagedFile& file, const std::string& name) {
  const fs::path target = public_path(project_, name);
  const Descriptor turn = lock_folder(staging_root(project_));
  if (adopt_in_turn(name)) return;
  if (file.draft.empty()) {
    throw SubmitError(SubmitError::Kind::conflict,
                      "the batch changed during the submission; type the command again");
  }
  const fs::path claim = file.draft.parent_path() / name;
  fs::create_directories(claim.parent_path());
  fs::rename(file.draft, claim);
  fs::create_directories(target.parent_path());
  fs::create_hard_link(claim, target);
  changed_folders_.insert({target.parent_path(), target.parent_path().parent_path()});
}

void Staging::commit(db::Transaction& transaction) {
  for (const fs::path& folder : changed_folders_) sync_folder(folder);
  if (lock_) db::note_committed_files(connection_, token_);
  transaction.commit();
}

void sweep_staging(db::Connection& connection, const config::Project& project) {
  const fs::path root = staging_root(project);
  if (std::error_code unreadable; !fs::is_directory(root, unreadable)) return;
  for (const fs::path& path : visible_entries(root)) {
    if (path.extension() != ".lock") continue;
    Descriptor turn = lock_folder(root);
    const Descriptor lock(open(path.c_str(), O_RDWR | O_CLOEXEC));
    const bool is_abandoned = lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
    turn = Descriptor();
    if (is_abandoned) clear_away(connection, project, path.stem());
  }
}

}  // namespace allot::project
