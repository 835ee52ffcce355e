#include "db/stock/hosts.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "db/core/bulk.h"
#include "db/stock/host_misc.h"

namespace allot::db {
namespace {

std::vector<HostRecord> lock(Connection& connection, const Sql& selection,
                             Locking locking = Locking::wait) {
  std::vector<HostRecord> hosts;
  connection.each(Sql("SELECT id, userid, rpc_seqno, create_time, rpc_time, venue, total_credit,"
                      " expavg_credit, max_results_day = -1, last_ip_addr, nsame_ip_addr, p_ncpus,"
                      " p_vendor, p_model, os_name, os_version, error_rate > 0,"
                      " EXISTS (SELECT 1 FROM allot_drained WHERE host_id = host.id)"
                      " FROM host {} {}",
                      selection, for_update(locking)),
                  [&](Row& row) {
                    HostRecord& host = hosts.emplace_back();
                    row.read(host.id, host.user, host.sequence, host.created, host.last_contact,
                             host.venue, host.credit.total, host.credit.average, host.banned,
                             host.address, host.contacts_from_address, host.cpus, host.cpu_vendor,
                             host.cpu_model, host.os_name, host.os_version, host.quick,
                             host.drained);
                  });
  return hosts;
}

std::optional<HostRecord> lock_newest(Connection& connection, UserId user, const Sql& condition) {
  // Found first and locked by id, so that the search locks none of the user's other hosts.
  const auto id = connection.value<HostId>(
      Sql("SELECT MAX(id) FROM host WHERE userid = {} AND {}", user, condition));
  if (id == HostId{}) return std::nullopt;
  const auto hosts = lock(connection, Sql("WHERE id = {} AND userid = {}", id, user));
  return hosts.empty() ? std::nullopt : std::optional(hosts.front());
}

Cell text_cell(std::string_view column, const std::string& bytes) {
  return {column, fitted_to(column, bytes)};
}

// BOINC's parsers read a numeric entity as one byte, so nothing is lost in a column of UTF-8.
std::string fit_xml(const std::string& xml, std::string_view charset) {
  if (!charset.starts_with("utf8")) return xml;
  const std::string repaired = valid_utf8(xml);
  std::string text;
  std::size_t too_wide_until = 0;
  for (std::size_t i = 0; i < xml.size(); ++i) {
    const auto byte = static_cast<unsigned char>(xml[i]);
    if (byte >= 0xF0 && charset != "utf8mb4") too_wide_until = i + 4;
    if (xml[i] != repaired[i] || (byte >= 0x80 && i < too_wide_until)) {
      text += fmt::format("&#{:d};", byte);
    } else {
      text += xml[i];
    }
  }
  return text;
}

Cells describe(const Contact& contact, bool with_misc) {
  const Host& host = contact.request.host;
  int cards = 0;
  Flops card_speed;
  for (const Gpu& gpu : host.gpus) {
    cards += gpu.count;
    card_speed += gpu.peak * gpu.count;
  }
  const bool is_first = contact.record.last_contact == TimePoint{};
  const bool same_address = is_first || contact.record.address == host.address;
  Cells cells{{"timezone", host.timezone},
              text_cell("domain_name", host.labels.name),
              text_cell("last_ip_addr", host.labels.address),
              {"nsame_ip_addr", same_address ? 1L + contact.record.contacts_from_address : 0},
              {"host_cpid", contact.cpid.empty() ? Sql("host_cpid") : Sql("{}", contact.cpid)},
              {"on_frac", host.uptime.on},
              {"connected_frac", host.uptime.connected},
              {"active_frac", host.uptime.active},
              {"gpu_active_frac", host.uptime.gpu_active},
              {"duration_correction_factor", contact.request.dcf},
              {"p_ncpus", host.cpus},
              text_cell("p_vendor", host.labels.cpu_vendor),
              text_cell("p_model", host.labels.cpu_model),
              {"p_fpops", host.cpu_speed},
              {"p_iops", host.integer_speed},
              {"p_membw", host.memory_bandwidth},
              text_cell("os_name", host.labels.os_name),
              text_cell("os_version", host.labels.os_version),
              text_cell("product_name", host.labels.product),
              {"m_nbytes", host.memory},
              {"m_cache", host.cache},
              {"m_swap", host.swap},
              {"d_total", host.disk.total},
              {"d_free", host.disk.free},
              {"d_boinc_used_total", host.disk.used_by_boinc},
              {"d_boinc_used_project", host.disk.used_by_project},
              {"n_bwup", host.upload_rate},
              {"n_bwdown", host.download_rate},
              {"p_ngpus", cards},
              {"p_gpu_fpops", card_speed}};
  cells.emplace_back(with_misc ? "misc" : "serialnum",
                     with_misc ? host_misc(contact.request) : host_serial_number(contact.request));
  return cells;
}

}  // namespace

std::map<HostId, HostRecord> lock_hosts(Connection& connection, std::span<const HostId> ids,
                                        Locking locking) {
  std::map<HostId, HostRecord> hosts;
  if (ids.empty()) return hosts;
  // The primary key locks them in id order, so two groups cannot deadlock here.
  for (HostRecord& host :
       lock(connection, Sql("FORCE INDEX (PRIMARY) WHERE id IN ({})", ids), locking)) {
    hosts[host.id] = std::move(host);
  }
  return hosts;
}

std::optional<HostRecord> lock_host_with_cpid(Connection& connection, UserId user,
                                              const std::string& cpid) {
  return lock_newest(connection, user, Sql("host_cpid = {}", cpid));
}

std::optional<HostRecord> lock_host_like(Connection& connection, UserId user, const Host& host) {
  const auto same = [](const char* column, const std::string& bytes) {
    return Sql("CAST({} AS BINARY) = {}", Sql::trusted(column), fitted_to(column, bytes));
  };
  const HostLabels& sent = host.labels;
  return lock_newest(
      connection, user,
      Sql("{} AND {} AND {} AND {} AND m_nbytes = {}", same("domain_name", sent.name),
          same("last_ip_addr", sent.address), same("os_name", sent.os_name),
          same("p_model", sent.cpu_model), host.memory));
}

HostRecord insert_host(Connection& connection, const UserRecord& user, TimePoint now) {
  const auto id = insert_row(connection, "host",
                             {{"create_time", now},
                              {"userid", user.id},
                              {"expavg_time", now},
                              {"venue", user.venue},
                              {"serialnum", ""},
                              {"host_cpid", ""}});
  return {.id = HostId{id}, .user = user.id, .created = now, .venue = user.venue};
}

void store_contacts(Connection& connection, std::span<const Contact> contacts, TimePoint now,
                    bool with_misc) {
  std::vector<RowChange> described;
  std::vector<RowChange> bare;
  for (const Contact& contact : contacts) {
    const bool describes = contact.request.describes_host;
    Cells cells = describes ? describe(contact, with_misc) : Cells{};
    cells.emplace_back("rpc_seqno", contact.sequence);
    cells.emplace_back("rpc_time", now);
    cells.emplace_back("external_ip_addr", contact.peer_address);
    (describes ? described : bare).push_back({number(contact.record.id), std::move(cells)});
  }
  update_rows(connection, "host", described);
  update_rows(connection, "host", bare);
}

bool has_other_host(Connection& connection, HostId host, TimePoint since) {
  return connection.value<bool>(
      Sql("SELECT 1 FROM host WHERE id <> {} AND rpc_time >= {} ORDER BY id DESC LIMIT 1", host,
          since));
}

void store_trickles(Connection& connection, HostId host, std::span<const Trickle> trickles,
                    TimePoint now) {
  const auto is_plain = [](const Trickle& one) { return is_ascii(one.body); };
  const std::string charset =
      std::ranges::all_of(trickles, is_plain)
          ? ""
          : connection.value<std::string>(
                Sql("SELECT CHARSET(MIN(xml)) FROM msg_from_host WHERE id = 0"));
  std::vector<Cells> rows;
  for (const Trickle& trickle : trickles) {
    rows.push_back({{"create_time", now},
                    {"hostid", host},
                    text_cell("variety", trickle.variety),
                    {"handled", 0},
                    {"xml", fit_xml(trickle.body, charset)}});
  }
  insert_rows(connection, "msg_from_host", rows);
}

std::map<HostId, std::vector<std::string>> take_messages(Connection& connection,
                                                         std::span<const HostId> hosts) {
  std::map<HostId, std::vector<std::string>> messages;
  std::vector<std::int64_t> ids;
  connection.each(Sql("SELECT id, hostid, xml FROM msg_to_host WHERE hostid IN ({}) AND handled = "
                      "0 ORDER BY id",
                      hosts),
                  [&](Row& row) {
                    ids.push_back(row.get<std::int64_t>());
                    std::vector<std::string>& queue = messages[row.get<HostId>()];
                    queue.push_back(row.get<std::string>());
                  });
  in_batches(ids, [&](auto batch) {
    connection.execute(Sql("UPDATE msg_to_host SET handled = 1 WHERE id IN ({})", batch));
  });
  return messages;
}

}  // namespace allot::db
