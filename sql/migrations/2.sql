-- One host's latest tasks of one version. `samples` holds "result state estimate seconds;" for
-- each, the oldest first. `version_key` is as in host_app_version.
CREATE TABLE IF NOT EXISTS allot_runtime (
  host_id BIGINT NOT NULL,
  version_key BIGINT NOT NULL,
  app_id BIGINT NOT NULL,
  stock_samples DOUBLE NOT NULL,
  updated BIGINT NOT NULL,
  samples VARBINARY(6000) NOT NULL,
  PRIMARY KEY (host_id, version_key)
) ENGINE=InnoDB;

-- What hosts with one model of CPU or GPU have measured. An account's seat is its id modulo 32, so
-- it has one vote however many hosts it has, and a look-up is bounded.
CREATE TABLE IF NOT EXISTS allot_vote (
  hardware BIGINT NOT NULL,
  version_key BIGINT NOT NULL,
  seat TINYINT NOT NULL,
  app_id BIGINT NOT NULL,
  host_id BIGINT NOT NULL,
  seconds_per_flop DOUBLE NOT NULL,
  PRIMARY KEY (hardware, version_key, seat),
  KEY by_host (host_id)
) ENGINE=InnoDB;
