// The project that a command on batches talks to: the one on this machine, or one afar.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/session.h"
#include "project/sweeps/request.h"
#include "remote/transfers.h"

namespace allot::batches {

using api::Json;
using api::Operation;

// Everything throws with a message for the user.
class Service {
 public:
  Service() = default;
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  virtual ~Service() = default;

  [[nodiscard]] virtual bool is_remote() const = 0;
  virtual Json ask(const api::Call& call) = 0;
  virtual Json submit(project::SubmitRequest request) = 0;

  // Their targets' folders exist, and lie in `folder`.
  virtual void fetch(const std::string& batch, std::span<const remote::Download> files,
                     const fs::path& folder) = 0;

  // Says which of the project's servers are not running. Empty if all are, or if that is not known.
  [[nodiscard]] virtual std::string outage() const = 0;

  // Visits each page of the batch's jobs that is not empty.
  void each_page(const std::string& batch, http::Form query,
                 const std::function<void(const Json&)>& visit);
};

[[nodiscard]] std::unique_ptr<Service> open_service(const cli::Context& context);

}  // namespace allot::batches
