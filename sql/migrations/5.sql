-- The files that unsent results use, for locality scheduling. A hint, like allot_queue.
CREATE TABLE IF NOT EXISTS allot_input (
  file BIGINT NOT NULL,
  result_id BIGINT NOT NULL,
  PRIMARY KEY (file, result_id),
  KEY by_result (result_id)
) ENGINE=InnoDB;
