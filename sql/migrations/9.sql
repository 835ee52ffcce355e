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
  known_only TINYINT NOT NULL DEFAULT 0, -- Strangers have used up its limits.
  cpus INT NOT NULL DEFAULT 0, -- 0 leaves them to the version.
  position BIGINT NOT NULL, -- Its first id. A retry makes a new workunit, and keeps this.
  quorum INT NOT NULL, -- These two are as submitted. The workunit's may be raised later.
  copies INT NOT NULL,
  state TINYINT NOT NULL DEFAULT 0, -- 0 unfinished, 1 done, 2 failed, 3 cancelled.
  ended INT NOT NULL DEFAULT 0, -- When it was done or had failed.
  host_id BIGINT NOT NULL DEFAULT 0, -- These three are of its canonical result.
  version_num INT NOT NULL DEFAULT 0,
  run_seconds DOUBLE NOT NULL DEFAULT 0,
  answer_files BIGINT NOT NULL DEFAULT -1, -- In the results folder. -1 is not known.
  answer_bytes BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (id),
  KEY by_name (batch_id, name),
  KEY by_state (state, batch_id),
  KEY by_age (batch_id),
  KEY by_position (batch_id, position),
  KEY by_end (batch_id, ended)
) ENGINE=InnoDB;

INSERT IGNORE INTO allot_job (id, position, batch_id, name, quorum, copies)
  SELECT w.id, w.id, w.batch, w.name, w.min_quorum, w.target_nresults
  FROM batch b JOIN workunit w ON w.batch = b.id WHERE b.description LIKE 'allot submit %';

-- What a job was made from: a file or folder, or a row of a table.
CREATE TABLE IF NOT EXISTS allot_job_source (
  position BIGINT NOT NULL,
  input VARBINARY(255) NOT NULL,
  cells MEDIUMBLOB NOT NULL, -- A JSON object, or empty.
  PRIMARY KEY (position)
) ENGINE=InnoDB;

-- The results that a job had before it was retried. `id` was the result's.
CREATE TABLE IF NOT EXISTS allot_attempt (
  position BIGINT NOT NULL,
  id BIGINT NOT NULL,
  name VARBINARY(255) NOT NULL,
  hostid BIGINT NOT NULL,
  version_num INT NOT NULL,
  sent_time INT NOT NULL,
  report_deadline INT NOT NULL,
  received_time INT NOT NULL,
  outcome INT NOT NULL,
  validate_state INT NOT NULL,
  exit_status INT NOT NULL,
  elapsed_time DOUBLE NOT NULL,
  stderr_out BLOB,
  PRIMARY KEY (position, id)
) ENGINE=InnoDB;

-- The batches that are paused, or are being resumed. Their results up to `aligned_up_to` have been
-- made inactive, or unsent again.
CREATE TABLE IF NOT EXISTS allot_pause (
  batch_id BIGINT NOT NULL,
  paused TINYINT NOT NULL,
  aligned_up_to BIGINT NOT NULL,
  reason BLOB NOT NULL,
  PRIMARY KEY (batch_id)
) ENGINE=InnoDB;

-- What each request needs to know of the batches in progress. It is worked out afresh every few
-- seconds, so the table can be emptied at any time. A batch with nothing under way has interval 0.
CREATE TABLE IF NOT EXISTS allot_outlook (
  batch_id BIGINT NOT NULL,
  next_look BIGINT NOT NULL,
  unsent DOUBLE NOT NULL,
  fleet_cpus DOUBLE NOT NULL,
  slowness DOUBLE NOT NULL,
  longest DOUBLE NOT NULL,
  call_interval DOUBLE NOT NULL,
  tail DOUBLE NOT NULL,
  PRIMARY KEY (batch_id)
) ENGINE=InnoDB;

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
