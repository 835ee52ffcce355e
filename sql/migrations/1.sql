-- Named numbers: the schema version, cursors, and the times at which duties are next due.
CREATE TABLE IF NOT EXISTS allot_state (
  name VARCHAR(64) NOT NULL,
  value DOUBLE NOT NULL,
  PRIMARY KEY (name)
) ENGINE=InnoDB;

-- Unsent results by kind, in sending order. It is a hint that can be emptied at any time: the
-- `result` row decides, and the scheduler files what is missing.
CREATE TABLE IF NOT EXISTS allot_queue (
  result_id BIGINT NOT NULL,
  kind BIGINT NOT NULL,
  place BIGINT NOT NULL, -- The priority, negated.
  PRIMARY KEY (result_id),
  KEY sending_order (kind, place, result_id)
) ENGINE=InnoDB;

-- The least that any job filed under a kind has demanded. It lets a host that just misses a kind's
-- needs pass it over without a search. A missing row only costs that search.
CREATE TABLE IF NOT EXISTS allot_kind (
  kind BIGINT NOT NULL,
  memory DOUBLE NOT NULL,
  disk DOUBLE NOT NULL,
  bandwidth DOUBLE NOT NULL,
  estimate DOUBLE NOT NULL,
  longest_delay DOUBLE NOT NULL,
  PRIMARY KEY (kind)
) ENGINE=InnoDB;
