-- The outlooks gain `usual_size`, the estimate of the jobs that `longest` is meant for. They are
-- worked out afresh within seconds.
DROP TABLE IF EXISTS allot_outlook;
CREATE TABLE IF NOT EXISTS allot_outlook (
  batch_id BIGINT NOT NULL,
  next_look BIGINT NOT NULL,
  unsent DOUBLE NOT NULL,
  fleet_cpus DOUBLE NOT NULL,
  slowness DOUBLE NOT NULL,
  longest DOUBLE NOT NULL,
  call_interval DOUBLE NOT NULL,
  tail DOUBLE NOT NULL,
  usual_size DOUBLE NOT NULL DEFAULT 0,
  PRIMARY KEY (batch_id)
) ENGINE=InnoDB;

-- What takes long to find out, such as the findings and the counts of jobs. `cost` is the seconds
-- that it took. Each is made afresh, so the table can be emptied at any time.
CREATE TABLE IF NOT EXISTS allot_report (
  name VARCHAR(32) NOT NULL,
  time BIGINT NOT NULL,
  cost DOUBLE NOT NULL,
  body MEDIUMBLOB NOT NULL,
  PRIMARY KEY (name)
) ENGINE=InnoDB;

-- The hosts that were failing or silent when they were last looked at. It too can be emptied.
CREATE TABLE IF NOT EXISTS allot_ailing (
  host_id BIGINT NOT NULL,
  failing TINYINT NOT NULL, -- 2 if that needs attention, and 1 if it has been dealt with.
  silent TINYINT NOT NULL,
  PRIMARY KEY (host_id)
) ENGINE=InnoDB;

-- The hosts that the admin has drained. They get no tasks.
CREATE TABLE IF NOT EXISTS allot_drained (
  host_id BIGINT NOT NULL,
  PRIMARY KEY (host_id)
) ENGINE=InnoDB;
