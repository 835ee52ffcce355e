-- The tasks that each host had in progress after its last request. The stock indexes find them only
-- among all that the host has ever had. A row counts only while `stamp` matches the host's row, so
-- the table can be emptied at any time.
CREATE TABLE IF NOT EXISTS allot_holding (
  host_id BIGINT NOT NULL,
  stamp BIGINT NOT NULL,
  newest BIGINT NOT NULL, -- Its highest result then, in any state.
  results MEDIUMBLOB NOT NULL, -- Their ids, with commas between.
  PRIMARY KEY (host_id)
) ENGINE=InnoDB;
