-- The record of decisions. No decision depends on it, so its tables can be emptied at any time.

-- Counts of events in the five minutes from `period`, and with a period of 0 since the beginning.
CREATE TABLE IF NOT EXISTS allot_tally (
  period BIGINT NOT NULL,
  measure TINYINT NOT NULL,
  app_id BIGINT NOT NULL,
  version_id BIGINT NOT NULL,
  label VARBINARY(32) NOT NULL,
  value DOUBLE NOT NULL,
  PRIMARY KEY (period, measure, app_id, version_id, label)
) ENGINE=InnoDB;

-- Each host's last contacts, in a ring of slots. `failed_at` and `refused_at` are the time if it
-- reported a failure or got no work, and otherwise 0, so that a good contact touches no index.
CREATE TABLE IF NOT EXISTS allot_contact (
  host_id BIGINT NOT NULL,
  slot TINYINT NOT NULL,
  turn BIGINT NOT NULL,
  time BIGINT NOT NULL,
  request_id VARBINARY(16) NOT NULL,
  asked TINYINT NOT NULL,
  reported INT NOT NULL,
  failed INT NOT NULL,
  exit_status INT NOT NULL,
  sent INT NOT NULL,
  failed_at BIGINT NOT NULL,
  refused_at BIGINT NOT NULL,
  reason VARBINARY(32) NOT NULL,
  message VARBINARY(500) NOT NULL,
  story BLOB NOT NULL,
  PRIMARY KEY (host_id, slot),
  KEY failures (failed_at),
  KEY refusals (reason, refused_at)
) ENGINE=InnoDB;

-- A recent request of each host, without its key, addresses and reports.
CREATE TABLE IF NOT EXISTS allot_request (
  host_id BIGINT NOT NULL,
  time BIGINT NOT NULL,
  body BLOB NOT NULL,
  PRIMARY KEY (host_id),
  KEY by_time (time)
) ENGINE=InnoDB;

-- The run time that was expected of each task in progress when it was sent.
CREATE TABLE IF NOT EXISTS allot_forecast (
  result_id BIGINT NOT NULL,
  deadline BIGINT NOT NULL,
  seconds DOUBLE NOT NULL,
  PRIMARY KEY (result_id)
) ENGINE=InnoDB;
