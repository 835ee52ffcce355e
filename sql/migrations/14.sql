-- What each batch under way takes of the fleet, for the shares of submitters. Batch 0 stands for the
-- jobs that are in none. A periodic task fills the table from the stock ones, so it may be emptied.
CREATE TABLE IF NOT EXISTS allot_batch_use (
    batch_id INT NOT NULL,
    user_id BIGINT NOT NULL,
    successes DOUBLE NOT NULL,
    task_seconds DOUBLE NOT NULL,
    cpus_held DOUBLE NOT NULL,
    fleet_cpus DOUBLE NOT NULL,
    next_look BIGINT NOT NULL,
    PRIMARY KEY (batch_id)
) ENGINE=InnoDB;
