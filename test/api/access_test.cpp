// Who may do what through the API, and whether its description is true.
#include <set>

#include "api/limits.h"
#include "db/stock/accounts.h"
#include "office.h"
#include "project/submitters/rights.h"
#include "rpc/hosts/identify.h"

namespace allot::test {
namespace {

using api::Operation;

struct SampleCall {
  Operation operation;
  std::string path;
  std::string body;
  bool names_a_batch = true;
};

// Each succeeds for Ann, in this order, once her batch "mine" has a job that is done.
std::vector<SampleCall> sample_calls(const std::string& batch, const std::string& job,
                                     const std::string& output = "stdout") {
  const auto in_url = [](const std::string& name) {
    return replace_all(wrapping::percent_encoded(name), "/", "%2F");
  };
  const std::string of_batch = "batches/" + in_url(batch);
  const std::string names = api::to_wire({{"names", {batch}}});
  return {{Operation::account, "account", "", false},
          {Operation::list_batches, "batches", "", false},
          {Operation::submit, "batches", R"({"app": "app", "batch": "other"})", false},
          {Operation::query_files, "files/query",
           fmt::format(R"({{"sha256": ["{}"]}})", sha256_hex("?")), false},
          {Operation::add_files, "files", R"({"contents": ["x"]})", false},
          {Operation::put_file, fmt::format("files/{}?size=1", sha256_hex("y")), "y", false},
          {Operation::batch, of_batch},
          {Operation::progress, of_batch + "/progress"},
          {Operation::explanation, of_batch + "/explanation"},
          {Operation::list_jobs, of_batch + "/jobs?outputs=true"},
          {Operation::bundle_outputs, of_batch + "/outputs",
           api::to_wire({{"files", {{{"job", job}, {"path", output}}}}})},
          {Operation::output, fmt::format("{}/outputs/{}/{}", of_batch, in_url(job),
                                          wrapping::percent_encoded(output))},
          {Operation::job, "jobs/" + in_url(job)},
          {Operation::cancel, "cancel", names},
          {Operation::retry, "retry", names},
          {Operation::delete_batch, of_batch}};
}

struct BusyOffice : Office {
  BusyOffice() {
    ann.post("batches", {{"app", "app"}, {"batch", "mine"}, {"count", 2}});
    Volunteer host = new_volunteer(true);
    work(host);
    ann.post("batches", {{"app", "app"}, {"batch", "mine"}, {"count", 3}});
    types("submit app --batch admins");
  }

  static ApiReply make(const Person& person, const SampleCall& call) {
    return person.send(std::string(api::endpoint_of(call.operation).method), call.path, call.body);
  }

  void check_untouched() {
    CHECK(json("status u1.mine")["done"] == 2);
    CHECK(json("status u1.mine")["waiting"] == 1);
    CHECK(json("status admins")["waiting"] == 1);
  }
};

TEST_CASE_METHOD(BusyOffice,
                 "each call is refused to all but a submitter, and a batch to all but its owner",
                 "[api]") {
  const std::vector<SampleCall> calls = sample_calls("mine", "mine_1");
  std::set<Operation> tried{Operation::description};
  for (const SampleCall& call : calls) tried.insert(call.operation);
  REQUIRE(tried.size() == api::endpoints().size());

  const Person denied = submitter("dan");
  types("user deny dan@example.org");
  const std::string weak =
      rpc::weak_key(db::find_users(database(), {}, std::array{UserId{1}}).at(0));
  const std::vector<std::pair<Person, std::string>> outsiders{
      {{*this, ""}, "unauthorized"},
      {{*this, std::string(32, 'a')}, "unauthorized"},
      {{*this, "' OR 1 -- "}, "unauthorized"},
      {{*this, ann.key + "0"}, "unauthorized"},
      {{*this, new_volunteer(true).computer.key}, "unauthorized"},
      {{*this, weak}, "unauthorized"},
      {denied, "unauthorized"},
      {{*this, ann.key, "198.51.100.7"}, "insecure"}};
  for (const SampleCall& call : calls) {
    INFO(call.path);
    for (const auto& [person, error] : outsiders) CHECK(make(person, call).error() == error);
    CHECK(make(bob, call).error() == (call.names_a_batch ? "not_found" : ""));
  }
  check_untouched();
  CHECK(bob.get("batches")["batches"].size() == 1);
  CHECK(outsiders[0].first.send("GET", "openapi.json").text == api::description());

  for (const SampleCall& call : calls) {
    INFO(call.path);
    CHECK(make(ann, call).status == 200);
  }
  CHECK(allot("status u1.mine").status != 0);
  CHECK_THAT(log(), Has("[USER#1] DELETE batches/mine") && !Has(ann.key) && !Has(bob.key));
}

TEST_CASE_METHOD(BusyOffice, "no name or path leads to what is another's", "[api]") {
  const std::vector<std::string> names{"u1.mine",
                                       "U1.MINE",
                                       "u1.mine_1",
                                       "u1.mine_1_0",
                                       "../u1.mine",
                                       "x/../../u1.mine",
                                       "admins",
                                       "1",
                                       "2",
                                       "%",
                                       "_",
                                       "' OR '1'='1",
                                       "..",
                                       "caf\xe9",
                                       "\xf0\x9f\x98\x80",
                                       "a\r\nSet-Cookie: x",
                                       std::string("mine\0", 5),
                                       std::string(5000, 'n')};
  for (const std::string& name : names) {
    for (const SampleCall& call : sample_calls(name, name)) {
      if (!call.names_a_batch) continue;
      INFO(call.path << ' ' << call.body);
      const ApiReply reply = make(bob, call);
      CHECK((reply.error() == "not_found" || reply.error() == "invalid"));
      CHECK_THAT(reply.headers, !Has("Cookie"));
    }
  }
  // From a batch of his own, with an answer in it.
  bob.post("batches", {{"app", "app"}, {"batch", "his"}});
  write_file(folder() / "results/u2.his/u2.his/stdout", "his");
  REQUIRE(bob.send("GET", "batches/his/outputs/his/stdout").text == "his");
  for (const auto& [job, path] :
       std::vector<std::pair<std::string, std::string>>{{"his", "../../u1.mine/u1.mine_1/stdout"},
                                                        {"his", "../../../config.xml"},
                                                        {"his", folder() / "config.xml"},
                                                        {"..", "u1.mine/u1.mine_1/stdout"},
                                                        {"../u1.mine/u1.mine_1", "stdout"},
                                                        {"u1.mine_1", "stdout"},
                                                        {"his", "."}}) {
    for (const SampleCall& call : sample_calls("his", job, path)) {
      INFO(call.path << ' ' << call.body);
      if (call.operation == Operation::output || call.operation == Operation::bundle_outputs)
        CHECK(make(bob, call).error() == "not_found");
    }
  }
  check_untouched();
}

TEST_CASE_METHOD(BusyOffice, "a submission reaches no file but its sender's own", "[api]") {
  const Json own = bob.input("data", "his");
  const auto refusal = [&](Json body) {
    body["app"] = "app";
    const ApiReply reply = bob.submit(body);
    CHECK_THAT(reply.text, !Has(folder()));
    return reply.error();
  };
  for (const std::string& path :
       std::vector<std::string>{"..", ".", "../x", "a/../../x", "/etc/passwd", "a//b", "a/", "",
                                std::string("a\0b", 3), std::string(256, 'n')}) {
    INFO(path);
    CHECK(refusal({{"inputs", {{{"name", path}, {"sha256", own["sha256"]}}}}}) == "invalid");
    CHECK(refusal({{"each",
                    {{"name", "in"},
                     {"entries", {{{"path", path}, {"sha256", own["sha256"]}}}}}}}) == "invalid");
    CHECK(refusal({{"inputs", {{{"name", "x"}, {"sha256", path}}}}}) == "invalid");
  }
  CHECK(refusal({{"table", folder() / "config.xml"}}) == "invalid");
  CHECK(refusal({{"inputs", {ann.input("data", "hers")}}}) == "missing_files");
  CHECK(refusal({{"inputs", {bob.input("run", "another program")}}}) == "invalid");
  CHECK(refusal({{"inputs", {bob.input("random.py", "import os")}}}) == "invalid");
  CHECK(refusal({{"inputs", {own}},
                 {"input_template",
                  "<file_info/><workunit><file_ref><open_name>libc.so.6</open_name></file_ref></"
                  "workunit>"}}) == "invalid");
  CHECK(refusal({{"outputs", {"../x"}}}) == "invalid");
  CHECK(refusal({{"batch", "../u1.mine"}}) == "invalid");
  CHECK(refusal({{"user", 1}}) == "invalid");
  CHECK(refusal({{"count", 1'000'001}}) == "too_large");
  CHECK(
      refusal({{"input_template",
                "<file_info><physical_name>x</physical_name></"
                "file_info><workunit><file_ref><open_name>x</open_name></file_ref></workunit>"}}) ==
      "invalid");
  CHECK(bob.send("POST", "batches", std::string(100, '[')).error() == "too_large");
  CHECK(bob.send("POST", "batches", "app=app").error() == "invalid");
  CHECK(bob.get("batches")["batches"].empty());
  CHECK(fs::exists(folder() / "upload/.submitters/2" / own["sha256"].get<std::string>()));
  for (const auto& entry : fs::directory_iterator(folder() / "upload/.submitters/2"))
    CHECK(entry.is_regular_file());
}

// As much of JSON Schema as the description uses. Returns what is wrong with the value.
class SchemaChecker {
 public:
  using Json = nlohmann::json;

  const Json description = Json::parse(api::description());

  // NOLINTNEXTLINE(misc-no-recursion)
  [[nodiscard]] Json resolved(Json schema) const {
    if (schema.contains("$ref"))
      return resolved(
          description.at(Json::json_pointer(schema["$ref"].get<std::string>().substr(1))));
    for (const Json& part : schema.value("allOf", Json::array())) {
      const Json more = resolved(part);
      schema["type"] = "object";
      schema["properties"].update(more["properties"]);
      for (const Json& name : more["required"]) schema["required"].push_back(name);
    }
    return schema;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  [[nodiscard]] std::string faults(const Json& value, const Json& given) const {
    const Json schema = resolved(given);
    for (const Json& choice : schema.value("oneOf", Json::array())) {
      if (faults(value, choice).empty()) return "";
    }
    const std::string types = schema.value("type", Json()).dump();
    if (!schema.contains("type") || !(contains(types, value.type_name()) ||
                                      (value.is_number_integer() && contains(types, "integer"))))
      return value.dump() + " is no " + types;
    if (schema.contains("enum") && std::ranges::count(schema["enum"], value) == 0)
      return value.dump() + " is not listed";
    std::string found;
    if (value.is_array()) {
      for (const Json& item : value) found += faults(item, schema["items"]);
    } else if (value.is_object() && schema.contains("properties")) {
      for (const std::string name : schema.value("required", Json::array()))
        found += value.contains(name) ? "" : name + " is missing; ";
      for (const auto& field : value.items())
        found += schema["properties"].contains(field.key())
                     ? faults(field.value(), schema["properties"][field.key()])
                     : field.key() + " is not described; ";
    }
    return found;
  }
};

TEST_CASE("the OpenAPI file has the routes, the errors and the limits that the server has",
          "[api]") {
  const SchemaChecker checker;
  const nlohmann::json& file = checker.description;
  std::set<std::string> described;
  for (const auto& path : file["paths"].items()) {
    for (const auto& method : path.value().items()) {
      std::string line = method.key() + ' ' + path.key();
      for (const auto& parameter : method.value().value("parameters", nlohmann::json::array())) {
        if (parameter["in"] == "query") line += ' ' + parameter["name"].get<std::string>();
      }
      described.insert(line);
    }
  }
  std::set<std::string> served;
  for (const api::Endpoint& endpoint : api::endpoints())
    served.emplace(
        trim(fmt::format("{} /{} {}", lower(endpoint.method), endpoint.path, endpoint.parameters)));
  CHECK(described == served);

  const auto& type =
      file["components"]["schemas"]["Error"]["properties"]["error"]["properties"]["type"];
  CHECK(type["enum"].size() == api::error_types().size() + 1);  // And "internal".
  for (const api::ErrorType& error : api::error_types())
    CHECK_THAT(type.value("description", ""),
               Has(fmt::format("{} ({})", error.name, error.status)));
  CHECK(file["x-limits"] ==
        nlohmann::json{{"json_bytes", api::most_body_bytes},
                       {"json_values", api::most_json_values},
                       {"json_depth", api::most_json_depth},
                       {"json_keys", api::most_json_keys},
                       {"jobs_of_a_submission", project::most_jobs_of_a_submission},
                       {"paths_of_a_submission", api::most_paths},
                       {"argument_bytes", api::most_argument_bytes},
                       {"table_cells", api::most_table_cells},
                       {"names_in_a_list", api::most_names},
                       {"bundled_output_bytes", api::most_bundled_bytes},
                       {"requests_at_once", web::Reception::seats_of_one}});
}

TEST_CASE_METHOD(BusyOffice,
                 "replies are as the OpenAPI file says, and each field of a request in it is known",
                 "[api]") {
  const SchemaChecker checker;
  std::vector<SampleCall> calls = sample_calls("mine", "mine_1");
  calls.push_back({Operation::submit, "batches", R"({"app": "app", "dry_run": true})"});
  for (const SampleCall& call : calls) {
    INFO(call.path);
    const api::Endpoint& endpoint = api::endpoint_of(call.operation);
    const Json& operation =
        checker.description["paths"][fmt::format("/{}", endpoint.path)][lower(endpoint.method)];
    if (call.operation == Operation::output) continue;
    CHECK(checker
              .faults(make(ann, call).json(),
                      operation["responses"]["200"]["content"]["application/json"]["schema"])
              .empty());
    CHECK(checker.faults(make({*this, ""}, call).json(), {{"$ref", "#/components/schemas/Error"}})
              .empty());
    if (endpoint.method != "POST") continue;
    const Json body =
        checker.resolved(operation["requestBody"]["content"]["application/json"]["schema"]);
    Json fields{{"undescribed", nullptr}};
    CHECK_THAT(ann.send("POST", call.path, fields.dump()).text, Has("is no field"));
    fields.clear();
    for (const auto& field : body["properties"].items()) fields[field.key()] = nullptr;
    CHECK_THAT(ann.send("POST", call.path, fields.dump()).text, !Has("is no field"));
  }
}

}  // namespace
}  // namespace allot::test
