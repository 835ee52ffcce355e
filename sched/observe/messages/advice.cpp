#include "observe/messages/advice.h"

#include <variant>

#include "observe/messages/wording.h"

namespace allot::observe {
namespace {

constexpr std::string_view upgrade_boinc = "Upgrade BOINC.";
constexpr std::string_view update_driver = "A newer GPU driver may help.";

std::string_view advice_for_more(Figure figure) {
  switch (figure) {
    case Figure::client_version:
    case Figure::client_version_on_mac:
    case Figure::client_version_with_several_cards:
      return upgrade_boinc;
    case Figure::virtualbox_version:
      return "Upgrade VirtualBox.";
    case Figure::driver_version:
    case Figure::cuda_version:
    case Figure::opencl_version:
    case Figure::opencl_driver_revision:
      return update_driver;
    default:
      return "";
  }
}

std::string_view advice_for_lacking(Trait trait) {
  switch (trait) {
    case Trait::opencl:
    case Trait::cuda:
    case Trait::cuda_or_driver_version:
      return "Install the GPU maker's own driver, and restart BOINC.";
    case Trait::virtualbox:
    case Trait::docker:
      return "Install it, and restart BOINC.";
    case Trait::vm_acceleration:
      return "That is a setting of the BIOS or UEFI.";
    default:
      return "";
  }
}

std::string_view advice_for_unmet(const Requirement& requirement, double found) {
  if (const auto* range = std::get_if<needs::Within>(&requirement))
    return found < range->least ? advice_for_more(range->figure) : "";
  const auto* has = std::get_if<needs::Has>(&requirement);
  return has != nullptr && has->wanted ? advice_for_lacking(has->trait) : "";
}

}  // namespace

std::string_view advice_for(const Refusal& refusal) {
  return refusal.reason == Reason::requirement
             ? advice_for_unmet(*refusal.requirement, refusal.found)
             : text_of(refusal.reason).advice;
}

}  // namespace allot::observe
