-- How the life cycle treats an app's results. An app without a row has them compared bit by bit
-- and kept in the results folder. Scripts are files in the project's bin/, named after the app.
CREATE TABLE IF NOT EXISTS allot_app (
  app_id BIGINT NOT NULL,
  comparison TINYINT NOT NULL, -- 0 bitwise, 1 accept all, 2 by script.
  has_checker TINYINT NOT NULL,
  has_assimilator TINYINT NOT NULL,
  PRIMARY KEY (app_id)
) ENGINE=InnoDB;

-- Jobs that the life cycle could not advance, and leaves alone until `retry_time`.
CREATE TABLE IF NOT EXISTS allot_postponed (
  workunit_id BIGINT NOT NULL,
  retry_time BIGINT NOT NULL,
  attempts INT NOT NULL,
  reason VARCHAR(1000) CHARACTER SET utf8mb4 NOT NULL,
  PRIMARY KEY (workunit_id)
) ENGINE=InnoDB;
