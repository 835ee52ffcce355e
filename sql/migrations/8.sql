-- For an account that has had no valid result: a number that its tasks in progress do not exceed.
-- They are counted afresh when it nears the limit or the row is missing, so the table can be
-- emptied at any time. `turn` makes every write a change, which is all that Galera notices.
CREATE TABLE IF NOT EXISTS allot_newcomer (
  user_id BIGINT NOT NULL,
  tasks INT NOT NULL,
  turn BIGINT NOT NULL,
  PRIMARY KEY (user_id)
) ENGINE=InnoDB;

-- Which node of a Galera cluster has the right to a piece of work, and until when.
CREATE TABLE IF NOT EXISTS allot_lease (
  name VARCHAR(64) NOT NULL,
  holder VARBINARY(300) NOT NULL,
  expires BIGINT NOT NULL,
  PRIMARY KEY (name)
) ENGINE=InnoDB;
