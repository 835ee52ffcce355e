-- How much an address, an account, or an address at one account has used of an allowance. `rested`
-- is the time at which all of it is back, and the row is then removed. Emptying the table only
-- forgives. `turn` makes every lock a change, which is all that Galera notices.
CREATE TABLE IF NOT EXISTS allot_allowance (
    kind TINYINT NOT NULL,
    user_id BIGINT NOT NULL,
    address VARBINARY(64) NOT NULL,
    rested DOUBLE NOT NULL,
    turn BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, user_id, address),
    KEY by_rest (rested)
) ENGINE=InnoDB;

-- The accounts that are no longer new. An account with credit is new only while it has a row in
-- allot_newcomer, so those from before Allot need no row here.
CREATE TABLE IF NOT EXISTS allot_proven (
    user_id BIGINT NOT NULL,
    PRIMARY KEY (user_id)
) ENGINE=InnoDB;

INSERT IGNORE INTO allot_proven
SELECT n.user_id FROM allot_newcomer n JOIN user u ON u.id = n.user_id WHERE u.total_credit > 0
    OR EXISTS (SELECT 1 FROM result r WHERE r.userid = n.user_id AND r.validate_state = 1);

DELETE allot_newcomer FROM allot_newcomer JOIN allot_proven USING (user_id);

-- What a volunteer's client said about the terms of use at sign-up.
CREATE TABLE IF NOT EXISTS allot_consent (
    user_id BIGINT NOT NULL,
    time BIGINT NOT NULL,
    given TINYINT NOT NULL, -- 0 for an account that an account manager made for nobody in person.
    source VARBINARY(255) NOT NULL,
    terms CHAR(32) NOT NULL, -- The MD5 of their text.
    PRIMARY KEY (user_id)
) ENGINE=InnoDB;

-- What is left of purged jobs. A page holds those of a batch whose positions, divided by 512, give
-- its number. `jobs` is compressed CBOR, with a list for each field.
CREATE TABLE IF NOT EXISTS allot_archive (
    batch_id BIGINT NOT NULL,
    page BIGINT NOT NULL,
    done INT NOT NULL,
    failed INT NOT NULL,
    cancelled INT NOT NULL,
    ended BIGINT NOT NULL, -- The last of them.
    trusted_only TINYINT NOT NULL,
    jobs LONGBLOB NOT NULL,
    PRIMARY KEY (batch_id, page)
) ENGINE=InnoDB;

-- The inputs and templates of purged jobs, until it is known whether other jobs still use them.
CREATE TABLE IF NOT EXISTS allot_spare_file (
    is_template TINYINT NOT NULL,
    name VARBINARY(255) NOT NULL,
    PRIMARY KEY (is_template, name)
) ENGINE=InnoDB;
