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
