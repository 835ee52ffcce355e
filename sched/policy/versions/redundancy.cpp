// The numbers are those that the stock scheduler stores, so the two can share a job.
#include "policy/versions/redundancy.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "policy/versions/names.h"

namespace allot::policy {
namespace {

// The first rule whose words are all in the text gives the code.
struct Marking {
  int code;
  std::string_view word;
  std::string_view detail;
};

constexpr int linux_code = 256;
constexpr int windows_code = 384;
constexpr int darwin_code = 512;
constexpr auto systems = std::to_array<Marking>({{linux_code, "linux"},
                                                 {windows_code, "windows"},
                                                 {darwin_code, "darwin"},
                                                 {640, "freebsd"},
                                                 {768, "android"}});

constexpr int other_cpu = 1;
constexpr int intel = 2;
constexpr int amd = 3;
constexpr int power_mac = 4;
constexpr int arm = 22;
constexpr auto vendors = std::to_array<Marking>(
    {{intel, "intel"}, {amd, "amd"}, {power_mac, "macintosh"}, {arm, "arm"}});

constexpr auto intel_models = std::to_array<Marking>({{11, "xeon"},
                                                      {18, "celeron", " m "},
                                                      {17, "celeron", " d "},
                                                      {15, "celeron", "iii"},
                                                      {12, "celeron"},
                                                      {21, "core"},
                                                      {15, "pentium", "iii"},
                                                      {14, "pentium", "ii"},
                                                      {16, "pentium", " 4 "},
                                                      {17, "pentium", " d "},
                                                      {18, "pentium", " m "},
                                                      {13, "pentium"},
                                                      {12, "x86", "family 6 model 6"},
                                                      {18, "x86", "family 6 model 9"},
                                                      {11, "x86", "family 6 model 10"},
                                                      {13, "x86", "family 5 model 1"},
                                                      {13, "x86", "family 5 model 2"},
                                                      {13, "x86", "family 6 model 1"},
                                                      {16, "x86", "family 15 model 1"},
                                                      {16, "x86", "family 15 model 2"},
                                                      {15, "x86", "family 6 model 7"},
                                                      {15, "x86", "family 6 model 8"},
                                                      {14, "x86", "family 6 model 3"},
                                                      {14, "x86", "family 6 model 5"}});

constexpr auto amd_models = std::to_array<Marking>({{6, "duron"},
                                                    {8, "opteron"},
                                                    {7, "sempron"},
                                                    {20, "turion"},
                                                    {10, "athlon", "xp"},
                                                    {19, "athlon", "mp"},
                                                    {9, "athlon", "64"},
                                                    {5, "athlon"}});

int code_of(std::string text, std::span<const Marking> rules, int otherwise = 0) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto rule = std::ranges::find_if(rules, [&](const Marking& marking) {
    return mentions(text, marking.word) && mentions(text, marking.detail);
  });
  return rule == rules.end() ? otherwise : rule->code;
}

int fine_class(const Host& host, int system, int vendor) {
  if (system == 0 || vendor == 0) return 0;
  if (vendor == intel) return system + code_of(host.cpu_model, intel_models, intel);
  return system + (vendor == amd ? code_of(host.cpu_model, amd_models, amd) : vendor);
}

int coarse_class(const Host& host, int system, int vendor) {
  int cpu = vendor == amd ? intel : vendor;
  if (cpu == 0) cpu = mentions(host.cpu_model, "ARM") ? arm : other_cpu;
  const bool known = system == linux_code || system == windows_code ||
                     (system == darwin_code && (cpu == intel || cpu == power_mac));
  return known ? system + cpu : 0;
}

}  // namespace

int redundancy_class(const Host& host, Redundancy type) {
  if (type != Redundancy::fine && type != Redundancy::coarse) return 0;
  const int system = code_of(host.os_name, systems);
  const int vendor = code_of(host.cpu_vendor, vendors);
  return type == Redundancy::fine ? fine_class(host, system, vendor)
                                  : coarse_class(host, system, vendor);
}

}  // namespace allot::policy
