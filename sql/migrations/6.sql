-- The last good reservations.cfg, and when hosts were last given to its reservations. It has one
-- row, which every poll of a dedicated host locks.
CREATE TABLE IF NOT EXISTS allot_cluster (
  id TINYINT NOT NULL,
  digest CHAR(32) NOT NULL,
  text MEDIUMBLOB NOT NULL,
  placed_at BIGINT NOT NULL DEFAULT 0,
  placed_under BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (id)
) ENGINE=InnoDB;

-- A dedicated host, as of its last poll. `spare` is the CPUs on which it would start a task.
CREATE TABLE IF NOT EXISTS allot_node (
  host_id BIGINT NOT NULL,
  cpus DOUBLE NOT NULL,
  memory DOUBLE NOT NULL,
  seen BIGINT NOT NULL,
  offered_up_to BIGINT NOT NULL,
  spare DOUBLE NOT NULL,
  PRIMARY KEY (host_id),
  KEY by_spare (spare)
) ENGINE=InnoDB;

-- Its unfinished tasks. Times are in seconds.
CREATE TABLE IF NOT EXISTS allot_claim (
  host_id BIGINT NOT NULL,
  result_id BIGINT NOT NULL,
  name VARBINARY(255) NOT NULL,
  class VARBINARY(255) NOT NULL,
  submitter BIGINT NOT NULL,
  priority BIGINT NOT NULL,
  cpus DOUBLE NOT NULL,
  memory DOUBLE NOT NULL,
  state TINYINT NOT NULL, -- 0 promised, 1 running, 2 suspended, 3 aborted.
  can_yield TINYINT NOT NULL,
  borrower TINYINT NOT NULL,
  preemptions INT NOT NULL,
  ran DOUBLE NOT NULL,
  remaining DOUBLE NOT NULL,
  allowed DOUBLE NOT NULL,
  PRIMARY KEY (host_id, result_id)
) ENGINE=InnoDB;

-- Its parts of the reservations' occurrences.
CREATE TABLE IF NOT EXISTS allot_hold (
  host_id BIGINT NOT NULL,
  reservation VARBINARY(100) NOT NULL,
  start_time BIGINT NOT NULL,
  end_time BIGINT NOT NULL,
  tasks INT NOT NULL,
  awaited INT NOT NULL, -- Those of the tasks that are still in use by jobs that it does not admit.
  cpus DOUBLE NOT NULL,
  memory DOUBLE NOT NULL,
  PRIMARY KEY (host_id, reservation, start_time)
) ENGINE=InnoDB;

-- The class of a batch's jobs, where it is not their app's name.
CREATE TABLE IF NOT EXISTS allot_batch_class (
  batch_id BIGINT NOT NULL,
  class VARBINARY(255) NOT NULL,
  PRIMARY KEY (batch_id)
) ENGINE=InnoDB;
