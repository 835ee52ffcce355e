// What BOINC's submission clients send.
#include <algorithm>

#include "base/http.h"
#include "base/text.h"
#include "fuzz/targets.h"
#include "project/admin_xml.h"
#include "project/files/storage.h"
#include "project/jobs/submit_error.h"
#include "project/submitters/vetting.h"
#include "web/submitters/stock/form_reader.h"
#include "web/submitters/stock/reply.h"
#include "web/submitters/stock/request.h"

namespace allot::fuzz {
namespace {

constexpr std::string_view submitted_inputs =
    "<input_template><file_info><number>0</number><gzip/></file_info><workunit><file_ref>"
    "<open_name>d/in</open_name><copy_file/></file_ref><command_line>-a &amp; b</command_line>"
    "<delay_bound>9</delay_bound><max_error_results>2</max_error_results></workunit></"
    "input_template>";
constexpr std::string_view submitted_outputs =
    "<output_template><file_info><name><OUTFILE_0/></name><max_nbytes>50</max_nbytes>"
    "<url><UPLOAD_URL/></url></file_info><result><file_ref><file_name><OUTFILE_0/></file_name>"
    "<open_name>out</open_name><optional>1</optional></file_ref></result></output_template>";

// Returns whether `read` took its input. A refusal must fit into a reply.
bool is_admitted(const auto& read) {
  try {
    read();
    return true;
  } catch (const project::SubmitError& error) {
    const std::string reply = web::stock::error_reply("call", error.what());
    expect(!xml::Document(reply).error() && valid_utf8(reply) == reply, "a refusal is XML");
    return false;
  }
}

Seeds stock_form_seeds() {
  return {
      "--b\r\nContent-Disposition: form-data; name=\"request\"\r\n\r\n<a>1</a>\r\n--b\r\n"
      "Content-Disposition: form-data; name=f; filename=\"x\"\r\n\r\n\r\n--\r\n--b--\r\n",
      "--b\r\n\r\n\r\n--b--", "request=%3Ca%3E+1%2%&other=%"};
}

// Names and values in turn, from a source that gives no more than `step` bytes at once.
std::optional<Seeds> fields_of_form(std::string_view type, std::string_view input,
                                    std::size_t step) {
  Seeds fields;
  const bool is_whole = is_admitted([&] {
    web::stock::FormReader form(type, [&](std::span<char> to) {
      const std::size_t size = input.copy(to.data(), std::min(step, to.size()));
      input.remove_prefix(size);
      return size;
    });
    while (const auto name = form.next_field()) {
      fields.push_back(*name);
      std::string& value = fields.emplace_back();
      for (std::string_view block; !(block = form.next_block()).empty();) value += block;
    }
  });
  return is_whole ? std::optional(fields) : std::nullopt;
}

bool run_stock_forms(std::string_view input) {
  const char* type = input.starts_with('-') ? "multipart/form-data; boundary=\"b\"" : "";
  const std::optional<Seeds> fields = fields_of_form(type, input, SIZE_MAX);
  for (const std::size_t step : {1U, 7U})
    expect(fields_of_form(type, input, step) == fields, "a form reads the same in any pieces");
  const std::string text(input.substr(0, input.find_first_of(std::string_view("\0", 1))));
  expect(fields_of_form("", http::encode_form({{"a", text}}), 5) == Seeds{"a", text},
         "a value comes back as it was");
  return fields.has_value();
}

void expect_harmless(const project::InputTemplate& form) {
  expect(form.batch == 0 && form.other_elements.empty() && !form.figures.credit,
         "a template has only figures");
  for (const project::InputTemplate::File& file : form.files) {
    expect(
        file.fixed_name.empty() && file.folders.empty() && file.flags.empty() && file.is_submitters,
        "an input is the job's own");
    expect(file.open_name.empty() || project::stays_inside(file.open_name),
           "an input stays inside");
  }
}

void expect_harmless(const project::OutputTemplate& form) {
  const std::string text = form.expand("job_0", "http://here/", nullptr);
  const xml::Document document(text);
  expect(!document.error(), "a task's text is XML");
  for (const xml::Element& info : document.top().children("file_info")) {
    expect(info["name"].text().starts_with("job_0_r") && !info["no_delete"],
           "an output is the task's own");
    for (const xml::Element& child : info.children())
      expect(!child.name().ends_with("url") || child.text() == "http://here/",
             "an output comes here");
  }
  expect(std::ranges::all_of(form.names(), project::stays_inside), "an output stays inside");
}

Seeds submitted_template_seeds() {
  return {std::string(submitted_inputs), std::string(submitted_outputs)};
}

bool run_submitted_templates(std::string_view input) {
  const bool as_input = is_admitted([&] { expect_harmless(project::vet_input_template(input)); });
  const bool as_output = is_admitted([&] { expect_harmless(project::vet_output_template(input)); });
  return as_input || as_output;
}

Seeds stock_request_seeds() {
  return {
      fmt::format(
          "<submit_batch><authenticator>0a</authenticator><batch><app_name>a</app_name>"
          "<batch_id>3</batch_id><priority>-2</priority><job_params><delay_bound>60</delay_bound>"
          "</job_params><job><name>j</name><rsc_fpops_est>1e9</rsc_fpops_est>{}{}<input_file>"
          "<mode>inline</mode><source> "
          "&lt;<![CDATA[<]]></source></input_file></job><job><input_file>"
          "<mode>local_staged</mode><source>f 1</source></input_file></job></batch></submit_batch>",
          submitted_inputs, submitted_outputs),
      "<?xml version=\"1.0\"?><query_files><authenticator>0a</authenticator><batch_id>0</batch_id>"
      "<delete_time>1800000000</delete_time><phys_name>f</phys_name></query_files>"};
}

bool run_stock_requests(std::string_view input) {
  expect(web::stock::read_opening(input).key.size() < web::stock::longest_opening,
         "a key is short");
  return is_admitted([&] {
    const web::stock::Request request = web::stock::read_request(input);
    expect(request.batch_id >= 0 && request.delete_time >= TimePoint{}, "no number is negative");
    for (const web::stock::Request::Job& job : request.jobs) {
      expect(job.name.empty() || project::is_safe_file_name(job.name), "a job's name is no path");
      expect(job.estimate.value_or(1) > 0, "an estimate is positive");
      for (const web::stock::Request::Input& file : job.inputs)
        expect(file.is_inline || project::is_safe_file_name(file.source),
               "a file's name is no path");
      if (job.input_template) expect_harmless(*job.input_template);
      if (job.output_template) expect_harmless(*job.output_template);
    }
  });
}

}  // namespace

const Target stock_forms{"stock-forms", stock_form_seeds, run_stock_forms};
const Target stock_requests{"stock-requests", stock_request_seeds, run_stock_requests};
const Target submitted_templates{"submitted-templates", submitted_template_seeds,
                                 run_submitted_templates};

}  // namespace allot::fuzz
