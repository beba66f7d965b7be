-- Times are milliseconds since 1970. Ids are a root and a number within it.

CREATE TABLE roots (
    root INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    state BLOB NOT NULL
) STRICT;

-- One item of a wide loop, kept out of its root's record.
CREATE TABLE shelves (
    root INTEGER NOT NULL,
    item INTEGER NOT NULL,
    state BLOB NOT NULL,
    PRIMARY KEY (root, item)
) STRICT;

-- The shelf on which each token, wait and called instance lies.
CREATE TABLE shelved (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    item INTEGER NOT NULL,
    PRIMARY KEY (root, n, item)
) STRICT, WITHOUT ROWID;

CREATE TABLE journal (
    root INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    hash BLOB NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (root, seq)
) STRICT;

CREATE TABLE audit (
    root INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    hash BLOB NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (root, seq)
) STRICT;

CREATE TABLE parts (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    audited INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (root, n)
) STRICT;

-- The audit entries that no checkpoint covers yet.
CREATE TABLE unsealed (
    root INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (root, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE checkpoints (
    number INTEGER PRIMARY KEY,
    body TEXT NOT NULL,
    signature BLOB NOT NULL
) STRICT;

-- The hash tree of all audit chains' heads, as of the latest checkpoint.
CREATE TABLE seal_pages (
    digest BLOB PRIMARY KEY,
    content BLOB NOT NULL
) STRICT;

-- REPLACE deletes a row without firing its delete trigger, so each table has a trigger against that too.
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER audit_no_replace BEFORE INSERT ON audit
WHEN EXISTS (SELECT 1 FROM audit WHERE root = NEW.root AND seq = NEW.seq)
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;

CREATE TRIGGER checkpoints_no_update BEFORE UPDATE ON checkpoints
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER checkpoints_no_delete BEFORE DELETE ON checkpoints
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER checkpoints_no_replace BEFORE INSERT ON checkpoints
WHEN EXISTS (SELECT 1 FROM checkpoints WHERE number = NEW.number)
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;

CREATE TRIGGER parts_no_update BEFORE UPDATE ON parts WHEN OLD.audited
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER parts_no_delete BEFORE DELETE ON parts WHEN OLD.audited AND NOT coalesce(
    (SELECT instr(body, '"type":"document.erased"') FROM audit WHERE root = OLD.root ORDER BY seq DESC LIMIT 1), 0)
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER parts_no_replace BEFORE INSERT ON parts
WHEN EXISTS (SELECT 1 FROM parts WHERE root = NEW.root AND n = NEW.n AND audited)
BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;

CREATE TABLE claims (
    key BLOB PRIMARY KEY,
    expires_at INTEGER,
    tenant TEXT NOT NULL,
    value BLOB NOT NULL,
    about INTEGER
) STRICT;
CREATE INDEX claims_by_subject ON claims (about) WHERE about IS NOT NULL;
CREATE INDEX claims_by_expiry ON claims (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE catalog (
    root INTEGER NOT NULL,
    key TEXT NOT NULL,
    version INTEGER NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (root, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX catalog_by_version ON catalog (version, root);

CREATE TABLE deployments (
    id INTEGER PRIMARY KEY,
    deployed_at INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    name TEXT,
    source TEXT,
    author TEXT
) STRICT;

CREATE TABLE resources (
    deployment INTEGER NOT NULL,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (deployment, name)
) STRICT;

CREATE TABLE definitions (
    id INTEGER PRIMARY KEY,
    deployment INTEGER NOT NULL,
    version INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    family TEXT NOT NULL,
    key TEXT NOT NULL,
    name TEXT,
    resource TEXT NOT NULL,
    checksum BLOB NOT NULL,
    deleted INTEGER NOT NULL
) STRICT;
CREATE INDEX definitions_by_key ON definitions (key, version);
CREATE INDEX definitions_by_deployment ON definitions (deployment);

CREATE TABLE instances (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    definition INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    parent INTEGER,
    tenant TEXT NOT NULL,
    state TEXT NOT NULL,
    business_key TEXT,
    starter TEXT,
    start_node TEXT NOT NULL,
    end_reason TEXT,
    restart_of INTEGER,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX instances_by_definition ON instances (definition, ended_at, root);
CREATE INDEX instances_by_business_key ON instances (business_key, root) WHERE business_key IS NOT NULL;
-- These go by state, so that no query about ended_at is planned with them.
CREATE INDEX instances_running ON instances (root, n) WHERE state = 'active' OR state = 'suspended';
CREATE INDEX instances_ended ON instances (definition, root) WHERE state <> 'active' AND state <> 'suspended';
CREATE INDEX instances_in_rare_state ON instances (state, root) WHERE state <> 'active' AND state <> 'completed';
-- A root's id begins with its time, so the key sorts all rows by time but those in the indexes of this name.
CREATE INDEX instances_out_of_order ON instances (started_at, root, n) WHERE started_at <> (root >> 21);

CREATE TABLE variable_hashes (
    hash INTEGER NOT NULL,
    root INTEGER NOT NULL,
    scope INTEGER NOT NULL,
    PRIMARY KEY (hash, root, scope)
) STRICT, WITHOUT ROWID;

CREATE TABLE tasks (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    instance INTEGER,
    token INTEGER,
    definition INTEGER,
    created_at INTEGER NOT NULL,
    governed INTEGER NOT NULL,
    escalated INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    due_at INTEGER,
    follow_up_at INTEGER,
    tenant TEXT NOT NULL,
    node TEXT NOT NULL,
    name TEXT,
    assignee TEXT,
    description TEXT,
    form_key TEXT,
    suspended INTEGER NOT NULL,
    details BLOB,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX tasks_by_assignee ON tasks (assignee, root, n) WHERE assignee IS NOT NULL;
CREATE INDEX tasks_by_due_time ON tasks (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasks_out_of_order ON tasks (created_at, root, n) WHERE created_at <> (root >> 21);
CREATE INDEX tasks_by_priority ON tasks (priority DESC, root, n) WHERE priority <> 50;
CREATE INDEX tasks_escalated ON tasks (tenant, root, n) WHERE escalated = 1;
CREATE INDEX tasks_by_topic ON tasks (form_key, tenant, root, n) WHERE governed = 1 AND form_key IS NOT NULL;

CREATE TABLE candidates (
    candidate TEXT NOT NULL,
    tenant TEXT NOT NULL,
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    PRIMARY KEY (candidate, tenant, root, n)
) STRICT, WITHOUT ROWID;

-- available_at is when the work falls due or, while somebody holds it, when their lease ends.
CREATE TABLE jobs (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    instance INTEGER,
    token INTEGER,
    definition INTEGER,
    created_at INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    retries INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    available_at INTEGER NOT NULL,
    ripe_at INTEGER NOT NULL DEFAULT -1,
    in_turn INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    node TEXT NOT NULL,
    kind TEXT NOT NULL,
    holder TEXT,
    error TEXT,
    suspended INTEGER NOT NULL,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
-- A job that has retries and is not suspended is in exactly one of these four. It is ripe while ripe_at equals available_at.
CREATE INDEX jobs_plain ON jobs (available_at) WHERE retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority = 0;
CREATE INDEX jobs_unripe ON jobs (available_at)
    WHERE retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority <> 0 AND ripe_at <> available_at;
CREATE INDEX jobs_ripe ON jobs (priority DESC, available_at)
    WHERE retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority <> 0 AND ripe_at = available_at;
CREATE INDEX jobs_connector ON jobs (priority DESC, available_at) WHERE retries > 0 AND suspended = 0 AND kind = 'connector';
-- The jobs whose due times jobs_plain does not sort.
CREATE INDEX jobs_out_of_order ON jobs (due_at)
    WHERE due_at <> available_at OR retries <= 0 OR suspended <> 0 OR kind = 'connector' OR priority <> 0;
CREATE INDEX jobs_failed ON jobs (root) WHERE error IS NOT NULL OR retries = 0;
CREATE INDEX jobs_in_turn ON jobs (root, instance, priority DESC, n) WHERE in_turn = 1;

CREATE TABLE external_tasks (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    instance INTEGER,
    token INTEGER,
    definition INTEGER,
    created_at INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    retries INTEGER,
    failures INTEGER NOT NULL,
    available_at INTEGER NOT NULL,
    in_turn INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    node TEXT NOT NULL,
    topic TEXT NOT NULL,
    business_key TEXT,
    holder TEXT,
    error TEXT,
    suspended INTEGER NOT NULL,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX external_tasks_available ON external_tasks (topic, available_at)
    WHERE (retries IS NULL OR retries > 0) AND suspended = 0;
CREATE INDEX external_tasks_urgent ON external_tasks (topic, priority DESC, available_at)
    WHERE (retries IS NULL OR retries > 0) AND suspended = 0;
CREATE INDEX external_tasks_halted ON external_tasks (root) WHERE retries <= 0 OR suspended <> 0;
CREATE INDEX external_tasks_in_turn ON external_tasks (root, instance, priority DESC, n) WHERE in_turn = 1;

-- Only a copy of a PostgreSQL database has events here. They move to the outbox when it is opened.
CREATE TABLE outbox_new (
    id INTEGER PRIMARY KEY,
    events INTEGER NOT NULL,
    at INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;

-- Only PostgreSQL uses it, also after a move from here.
CREATE TABLE outbox_counter (
    id INTEGER PRIMARY KEY,
    position INTEGER NOT NULL
) STRICT;
INSERT INTO outbox_counter VALUES (1, 0);

-- The position of a row is that of its last event.
CREATE TABLE outbox (
    position INTEGER PRIMARY KEY,
    events INTEGER NOT NULL,
    at INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;

CREATE TABLE receivers (
    name TEXT PRIMARY KEY,
    position INTEGER NOT NULL,
    held_until INTEGER NOT NULL,
    holder TEXT NOT NULL,
    failure TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Events that a receiver has refused, and those that wait behind them in the same lane.
CREATE TABLE parked (
    receiver TEXT NOT NULL,
    position INTEGER NOT NULL,
    lane INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    retry_at INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    failure TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (receiver, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX parked_by_lane ON parked (receiver, lane, position);
CREATE INDEX parked_by_retry ON parked (receiver, retry_at);

-- Who may run the exclusive delegates and requests of an instance, and until when.
CREATE TABLE turns (
    root INTEGER NOT NULL,
    instance INTEGER NOT NULL,
    held_until INTEGER NOT NULL,
    holder TEXT NOT NULL,
    PRIMARY KEY (root, instance)
) STRICT, WITHOUT ROWID;

CREATE TABLE subscriptions (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    instance INTEGER,
    token INTEGER,
    definition INTEGER,
    created_at INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    node TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    business_key TEXT,
    suspended INTEGER NOT NULL,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX subscriptions_by_name ON subscriptions (name, business_key) WHERE token IS NOT NULL;
CREATE INDEX subscriptions_to_start ON subscriptions (name) WHERE token IS NULL;

-- A message is no root, but has an id of that kind. due_at is its next attempt, the end of its lease, or when its
-- record is dropped.
CREATE TABLE inbox (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    resting INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    wakes INTEGER NOT NULL,
    wakes_seen INTEGER NOT NULL,
    address INTEGER,
    line INTEGER,
    tenant TEXT NOT NULL,
    state TEXT NOT NULL,
    message_id TEXT,
    name TEXT,
    business_key TEXT,
    record BLOB NOT NULL,
    PRIMARY KEY (root, n)
) STRICT;
CREATE INDEX inbox_dead ON inbox (root, n) WHERE state = 'dead';
CREATE INDEX inbox_by_message_id ON inbox (message_id);
CREATE INDEX inbox_due ON inbox (due_at, root) WHERE state = 'waiting';
CREATE INDEX inbox_woken ON inbox (root) WHERE state = 'waiting' AND resting = 1 AND wakes <> wakes_seen;
CREATE INDEX inbox_restless ON inbox (business_key, root) WHERE state = 'waiting' AND (resting = 0 OR wakes <> wakes_seen);
CREATE INDEX inbox_by_name ON inbox (name, line, root) WHERE state = 'waiting';
CREATE INDEX inbox_by_address ON inbox (address, line, root) WHERE state = 'waiting';
CREATE INDEX inbox_by_line ON inbox (line, root) WHERE state = 'waiting';
CREATE INDEX inbox_ended ON inbox (due_at) WHERE state <> 'waiting';

CREATE TABLE inbox_payloads (
    root INTEGER PRIMARY KEY,
    payload BLOB NOT NULL
) STRICT;

CREATE TABLE inbox_attempts (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    record BLOB NOT NULL,
    PRIMARY KEY (root, n)
) STRICT;

-- The reasons to look at kept messages that nobody has followed yet.
CREATE TABLE nudges (
    root INTEGER NOT NULL,
    version INTEGER NOT NULL,
    n INTEGER NOT NULL,
    line INTEGER,
    name TEXT NOT NULL,
    PRIMARY KEY (root, version, n)
) STRICT, WITHOUT ROWID;

CREATE TABLE incidents (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    instance INTEGER,
    token INTEGER,
    definition INTEGER,
    created_at INTEGER NOT NULL,
    cause INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    node TEXT NOT NULL,
    message TEXT,
    signature INTEGER NOT NULL,
    is_first INTEGER NOT NULL,
    kind TEXT NOT NULL,
    details BLOB NOT NULL,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX incidents_out_of_order ON incidents (created_at, root, n) WHERE created_at <> (root >> 21);

-- The commands in which a process did something rare, so that a search of history need not replay all journals.
CREATE TABLE marks (
    root INTEGER NOT NULL,
    version INTEGER NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (root, version, kind)
) STRICT, WITHOUT ROWID;

-- Tasks that belong to no process, open or ended.
CREATE TABLE lone_tasks (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    ended_at INTEGER,
    tenant TEXT NOT NULL,
    chosen_id TEXT,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX lone_tasks_by_chosen_id ON lone_tasks (chosen_id) WHERE chosen_id IS NOT NULL;

CREATE TABLE batches (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    is_current INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    creator TEXT,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX batches_current ON batches (root, n) WHERE is_current = 1;

-- n is the place of the event in the first entry of its chain.
CREATE TABLE operation_log (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    at INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    definition INTEGER,
    tenant TEXT NOT NULL,
    actor TEXT,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX operation_log_by_subject ON operation_log (subject);
CREATE INDEX operation_log_by_time ON operation_log (at);

-- amount is text that sorts as the exact number does. proposed says that a correction waits for a second operator.
CREATE TABLE requests (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    definition INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    submitted_at INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    unattended INTEGER NOT NULL,
    proposed INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    state TEXT NOT NULL,
    blocked TEXT,
    document_type TEXT NOT NULL,
    document_id TEXT NOT NULL,
    requester TEXT NOT NULL,
    unit TEXT,
    correlation_id TEXT NOT NULL,
    currency TEXT,
    amount TEXT,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX requests_by_state ON requests (state, root, n);
CREATE INDEX requests_by_time ON requests (tenant, submitted_at, root, n);
CREATE INDEX requests_by_document ON requests (document_id);
CREATE INDEX requests_by_correlation ON requests (correlation_id);
CREATE INDEX requests_by_amount ON requests (tenant, currency, amount, root, n) WHERE currency IS NOT NULL;
CREATE INDEX requests_blocked ON requests (tenant, root, n) WHERE blocked IS NOT NULL;
CREATE INDEX requests_unattended ON requests (tenant, root, n) WHERE unattended = 1;
CREATE INDEX requests_proposed ON requests (tenant, root, n) WHERE proposed = 1;

-- In lower case, to be searched. Erasing a document deletes its rows.
CREATE TABLE summaries (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    folded TEXT NOT NULL,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;

-- request is set where the engine opened the case.
CREATE TABLE cases (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    request INTEGER,
    open INTEGER NOT NULL,
    severity INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    opened_at INTEGER NOT NULL,
    due_at INTEGER,
    escalated INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    unit TEXT,
    owner TEXT,
    owning_group TEXT,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX cases_open ON cases (tenant, root, n) WHERE open = 1;

-- A case's parties, its links and its own key.
CREATE TABLE case_keys (
    key TEXT NOT NULL,
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    PRIMARY KEY (key, root, n)
) STRICT, WITHOUT ROWID;

-- The requests that a worker or the engine is to take up. A holder has only reserved one.
CREATE TABLE dispatches (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    by_engine INTEGER NOT NULL,
    available_at INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    definition TEXT NOT NULL,
    holder TEXT,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX dispatches_for_workers ON dispatches (tenant, definition, available_at, root, n) WHERE by_engine = 0;
CREATE INDEX dispatches_for_engine ON dispatches (available_at) WHERE by_engine = 1;

-- The operations queue. mildness falls as severity rises, and what never expires has the highest expires_at.
CREATE TABLE operations (
    root INTEGER NOT NULL,
    n INTEGER NOT NULL,
    since INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    mildness INTEGER NOT NULL,
    stuck INTEGER NOT NULL,
    tenant TEXT NOT NULL,
    hindrance TEXT NOT NULL,
    owner TEXT,
    owning_group TEXT,
    currency TEXT,
    amount TEXT,
    PRIMARY KEY (root, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX operations_by_age ON operations (tenant, since, root, n);
CREATE INDEX operations_by_expiry ON operations (tenant, expires_at, root, n);
CREATE INDEX operations_by_severity ON operations (tenant, mildness, since, root, n);
CREATE INDEX operations_by_amount ON operations (tenant, currency, amount, root, n) WHERE currency IS NOT NULL;

-- Where the audit chains have decisions, refusals and corrections. A decision in one's own name is in the key alone.
CREATE TABLE acts (
    actor TEXT NOT NULL,
    at INTEGER NOT NULL,
    root INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    place INTEGER NOT NULL,
    request INTEGER NOT NULL,
    kind TEXT NOT NULL,
    holder TEXT,
    PRIMARY KEY (actor, at, root, seq, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX acts_by_holder ON acts (holder, at, root, seq, place) WHERE holder IS NOT NULL;
CREATE INDEX acts_by_kind ON acts (kind, at, root, seq, place) WHERE kind <> 'decision';

-- Who has made or decided on any revision of a document.
CREATE TABLE participants (
    participant TEXT NOT NULL,
    root INTEGER NOT NULL,
    PRIMARY KEY (participant, root)
) STRICT, WITHOUT ROWID;
