// GPUs and app_info.xml entries, as a request describes them.
#pragma once

#include <string>

namespace allot::test {

struct Card {
  std::string section = "coproc_cuda";
  int count = 1;
  double seconds = 1;
  double instances = 0;
  std::string peak = "1e12";
  double megabytes = 4096;
  std::string opencl = "1.2";  // Empty for a card without it.
  bool double_precision = true;
  std::string own_xml;  // Comes first, so it overrides the rest.

  [[nodiscard]] std::string xml() const;
};

[[nodiscard]] Card nvidia();
[[nodiscard]] Card amd();
[[nodiscard]] Card intel();
[[nodiscard]] Card apple();
[[nodiscard]] Card other_maker(const std::string& type);

// `gpu` is the type of a <coproc>, or empty for a CPU version.
[[nodiscard]] std::string declared(const std::string& app, int version, double flops,
                                   const std::string& gpu = "", double cpus = 1);

}  // namespace allot::test
