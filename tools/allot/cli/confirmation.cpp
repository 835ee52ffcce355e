#include "cli/confirmation.h"

#include <cstdio>
#include <iostream>
#include <stdexcept>

#include "base/text.h"

namespace allot::cli {

void require_yes() {
  std::string answer;
  if (!std::getline(std::cin, answer)) std::fputc('\n', stderr);
  if (answer = lower(trim(answer)); answer != "y" && answer != "yes")
    throw std::runtime_error("nothing was deleted; to delete without being asked, give --yes");
}

}  // namespace allot::cli
