-- Accounts whose results need no second opinion.
CREATE TABLE IF NOT EXISTS allot_trusted (
  user_id BIGINT NOT NULL,
  trusted TINYINT NOT NULL, -- 0 once the admin has taken that back.
  PRIMARY KEY (user_id)
) ENGINE=InnoDB;

-- The jobs that Allot has submitted: who may run each, and how it ended. `id` is the workunit's.
-- The row of a job in a batch outlives the workunit, which db_purge may remove.
CREATE TABLE IF NOT EXISTS allot_job (
  id BIGINT NOT NULL,
  batch_id BIGINT NOT NULL,
  name VARBINARY(255) NOT NULL,
  by_trust TINYINT NOT NULL DEFAULT 0, -- One result of a trusted account, or two that agree.
  trusted_only TINYINT NOT NULL DEFAULT 0,
  needs_wrapper TINYINT NOT NULL DEFAULT 0, -- Its command line holds the wrapper's instructions.
  quorum INT NOT NULL, -- These two are as submitted. The workunit's may be raised later.
  copies INT NOT NULL,
  state TINYINT NOT NULL DEFAULT 0, -- 0 unfinished, 1 done, 2 failed, 3 cancelled.
  answer_files BIGINT NOT NULL DEFAULT -1, -- In the results folder. -1 is not known.
  answer_bytes BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (id),
  KEY by_name (batch_id, name),
  KEY by_state (state, batch_id)
) ENGINE=InnoDB;

INSERT IGNORE INTO allot_job (id, batch_id, name, quorum, copies)
  SELECT w.id, w.batch, w.name, w.min_quorum, w.target_nresults
  FROM batch b JOIN workunit w ON w.batch = b.id WHERE b.description LIKE 'allot submit %';

-- The checkers and validators that have accepted something, by the MD5 of the script.
CREATE TABLE IF NOT EXISTS allot_proven_script (
  app_id BIGINT NOT NULL,
  digest CHAR(32) NOT NULL,
  PRIMARY KEY (app_id, digest)
) ENGINE=InnoDB;

-- The folders, under upload/failed/, that hold the uploads of failed jobs. `id` is their order.
CREATE TABLE IF NOT EXISTS allot_failed_upload (
  id BIGINT NOT NULL AUTO_INCREMENT,
  folder VARBINARY(500) NOT NULL,
  bytes BIGINT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE KEY folder (folder)
) ENGINE=InnoDB;

-- The apps that allow more than one of their scripts to run at once.
CREATE TABLE IF NOT EXISTS allot_app_lanes (
  app_id BIGINT NOT NULL,
  lanes INT NOT NULL,
  PRIMARY KEY (app_id)
) ENGINE=InnoDB;
