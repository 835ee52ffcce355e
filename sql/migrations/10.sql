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
