// Where the private nginx's certificate comes from: the admin's files, or an ACME authority.
//
// nginx reads only a checked copy, the served certificate. So it can start and reload while the
// originals are half replaced, or wrong.
#pragma once

#include "base/subprocess.h"
#include "config/project.h"
#include "stack/certificate.h"

namespace allot::stack {

inline constexpr const char* usual_authority = "https://acme-v02.api.letsencrypt.org/directory";

// Whether it has a private nginx and an https URL.
[[nodiscard]] bool needs_certificate(const config::Project& project);

// Whether it needs one, and has none of the admin's.
[[nodiscard]] bool uses_acme(const config::Project& project);

// Whether it needs one, and nginx has none to serve yet.
[[nodiscard]] bool awaits_certificate(const config::Project& project);

// Throws if the originals are missing or unusable.
[[nodiscard]] Certificate original_certificate(const config::Project& project);

// Makes that the served certificate. Returns whether it was another before.
bool serve_certificate(const config::Project& project, const Certificate& certificate);

// Whether the authority has issued none yet, or one that has less than a third of its life left.
[[nodiscard]] bool is_order_due(const config::Project& project, TimePoint now);

inline constexpr std::chrono::minutes longest_order{5};

// Starts lego, which replaces the originals if it succeeds. nginx must be running, to show the
// authority that the host is ours.
[[nodiscard]] Process order_certificate(const config::Project& project);

}  // namespace allot::stack
