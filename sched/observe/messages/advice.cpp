#include "observe/messages/advice.h"

#include <variant>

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
  switch (refusal.reason) {
    case Reason::client_too_old:
    case Reason::no_plan_class_support:
      return upgrade_boinc;
    case Reason::daily_quota:
      return "It is renewed within a day. Errors lower it, and successes restore it.";
    case Reason::weak_card_limit:
    case Reason::failure_limit:
      return "Look in the event log for why they fail.";
    case Reason::deadline:
      return "It may help to let BOINC compute for more of the day, or to store less work.";
    case Reason::disk:
      return "Free some disk space, or let BOINC use more in your computing preferences.";
    case Reason::memory:
      return "If the computer has more, let BOINC use it in your computing preferences.";
    case Reason::user_task_limit:
    case Reason::processor_unwanted:
    case Reason::app_unselected:
    case Reason::beta:
    case Reason::keyword:
    case Reason::threads_unwanted:
      return "Change those preferences to get more work.";
    case Reason::requirement:
      return advice_for_unmet(*refusal.requirement, refusal.found);
    case Reason::declared_too_old:
    case Reason::not_declared:
      return "Update that file, or remove it to get the project's own versions.";
    case Reason::class_undefined:
    case Reason::needs_wrapper:
      return "Only the project's administrators can mend that.";
    default:
      return "";
  }
}

}  // namespace allot::observe
