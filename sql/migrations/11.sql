-- The versions that do not go to every host at once. A row is for every build of that number, and
-- may be older than they are. `note` says why an automatic roll-out stands where it does.
CREATE TABLE IF NOT EXISTS allot_rollout (
  app_id BIGINT NOT NULL,
  version_num INT NOT NULL,
  share DOUBLE NOT NULL, -- In percent.
  automatic TINYINT NOT NULL,
  status TINYINT NOT NULL,
  began BIGINT NOT NULL,
  since BIGINT NOT NULL, -- Of the present stage.
  next_look BIGINT NOT NULL,
  note BLOB NOT NULL,
  PRIMARY KEY (app_id, version_num)
) ENGINE=InnoDB;

-- The deprecated versions whose tasks have been taken back.
CREATE TABLE IF NOT EXISTS allot_recall (
  version_id BIGINT NOT NULL,
  time BIGINT NOT NULL,
  PRIMARY KEY (version_id)
) ENGINE=InnoDB;

-- The jobs that were failed because their stored text would have spoilt a reply.
CREATE TABLE IF NOT EXISTS allot_damaged (
  workunit_id BIGINT NOT NULL,
  time BIGINT NOT NULL,
  fault VARBINARY(1000) NOT NULL,
  PRIMARY KEY (workunit_id)
) ENGINE=InnoDB;

-- The entry of allot_queue before which a host had had its turn at every job of a kind. It spares
-- searches, and can be emptied at any time.
CREATE TABLE IF NOT EXISTS allot_frontier (
  host_id BIGINT NOT NULL,
  kind BIGINT NOT NULL,
  place BIGINT NOT NULL,
  result_id BIGINT NOT NULL,
  expires BIGINT NOT NULL,
  PRIMARY KEY (host_id, kind),
  KEY by_expiry (expires)
) ENGINE=InnoDB;
