#include "support/cards.h"

#include <fmt/format.h>

namespace allot::test {

std::string Card::xml() const {
  const double bytes = megabytes * 1024 * 1024;
  std::string text = fmt::format(
      "<{}>\n{}\n<count>{}</count>\n<req_secs>{}</req_secs>\n<req_instances>{}</req_instances>\n"
      "<estimated_delay>0</estimated_delay>\n<peak_flops>{}</peak_flops>\n",
      section, own_xml, count, seconds, instances, peak);
  if (section != "coproc") {
    text += fmt::format("<available_ram>{:f}</available_ram>\n<have_opencl>{:d}</have_opencl>\n",
                        bytes, !opencl.empty());
  }
  if (section == "coproc_cuda") {
    text += fmt::format(
        "<totalGlobalMem>{:f}</totalGlobalMem>\n<have_cuda>1</have_cuda>\n<major>7</major>\n"
        "<minor>5</minor>\n<cudaVersion>11040</cudaVersion>\n<drvVersion>47057</drvVersion>\n",
        bytes);
  } else if (section == "coproc_ati") {
    text += fmt::format(
        "<localRAM>{}</localRAM>\n<have_cal>1</have_cal>\n<CALVersion>1.4.1848</CALVersion>\n"
        "<target>8</target>\n",
        megabytes);
  }
  if (!opencl.empty()) {
    text += fmt::format(
        "<coproc_opencl>\n<double_fp_config>{}</double_fp_config>\n"
        "<global_mem_size>{:.0f}</global_mem_size>\n"
        "<opencl_device_version>OpenCL {} (1800.11)</opencl_device_version>\n</coproc_opencl>\n",
        double_precision ? 63 : 0, bytes, opencl);
  }
  return text + fmt::format("</{}>\n", section);
}

Card nvidia() { return {}; }
Card amd() { return {.section = "coproc_ati", .own_xml = "<atirt_detected/>"}; }
Card intel() { return {.section = "coproc_intel_gpu"}; }
Card apple() {
  return {.section = "coproc_apple_gpu", .own_xml = "<metal_support>3</metal_support>"};
}

Card other_maker(const std::string& type) {
  return {.section = "coproc", .own_xml = fmt::format("<type>{}</type>", type)};
}

std::string declared(const std::string& app, int version, double flops, const std::string& gpu,
                     double cpus) {
  const std::string coproc = fmt::format(
      "<plan_class>cuda</plan_class>\n<coproc>\n<type>{}</type>\n<count>1</count>\n</coproc>\n",
      gpu);
  return fmt::format(
      "<app_version>\n<app_name>{}</app_name>\n<version_num>{}</version_num>\n"
      "<platform>x86_64-pc-linux-gnu</platform>\n<avg_ncpus>{}</avg_ncpus>\n<flops>{}</flops>\n"
      "{}</app_version>\n",
      app, version, cpus, flops, gpu.empty() ? "" : coproc);
}

}  // namespace allot::test
