-- What `user_submit` has no column for. The row stays when the account's right to submit ends.
CREATE TABLE IF NOT EXISTS allot_submitter (
  user_id BIGINT NOT NULL,
  disk_quota DOUBLE NOT NULL DEFAULT 0, -- In bytes. 0 is the usual one.
  secret CHAR(32) NOT NULL, -- Goes into the names under which its inputs are published.
  PRIMARY KEY (user_id)
) ENGINE=InnoDB;

-- What a submitter's batch counts against the quota, besides the answers that `allot_job` lists.
CREATE TABLE IF NOT EXISTS allot_batch_use (
  batch_id BIGINT NOT NULL,
  shared_file VARBINARY(255) NOT NULL, -- Empty for all that is the batch's alone.
  user_id BIGINT NOT NULL,
  bytes DOUBLE NOT NULL,
  PRIMARY KEY (batch_id, shared_file),
  KEY by_user (user_id)
) ENGINE=InnoDB;

-- What each batch under way takes of the fleet, for the shares of submitters. Batch 0 stands for the
-- jobs that are in none. A periodic task fills the table from the stock ones, so it may be emptied.
CREATE TABLE IF NOT EXISTS allot_fleet_use (
  batch_id INT NOT NULL,
  user_id BIGINT NOT NULL,
  successes DOUBLE NOT NULL,
  task_seconds DOUBLE NOT NULL,
  cpus_held DOUBLE NOT NULL,
  fleet_cpus DOUBLE NOT NULL,
  next_look BIGINT NOT NULL,
  PRIMARY KEY (batch_id)
) ENGINE=InnoDB;
