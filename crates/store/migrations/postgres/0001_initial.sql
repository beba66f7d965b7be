-- Times are milliseconds since 1970. Ids are a root and a number within it.
-- Text compares by its bytes, as it does in SQLite.

CREATE TABLE roots (
    root bigint PRIMARY KEY,
    version bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    state bytea NOT NULL
) WITH (fillfactor = 80);

-- One item of a wide loop, kept out of its root's record.
CREATE TABLE shelves (
    root bigint NOT NULL,
    item bigint NOT NULL,
    state bytea NOT NULL,
    PRIMARY KEY (root, item)
);

-- The shelf on which each token, wait and called instance lies.
CREATE TABLE shelved (
    root bigint NOT NULL,
    n bigint NOT NULL,
    item bigint NOT NULL,
    PRIMARY KEY (root, n, item)
);

CREATE TABLE journal (
    root bigint NOT NULL,
    seq bigint NOT NULL,
    hash bytea NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (root, seq)
);

-- SQLite has it built in.
CREATE FUNCTION instr(bytea, bytea) RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT position($2 IN $1)';

CREATE TABLE audit (
    root bigint NOT NULL,
    seq bigint NOT NULL,
    hash bytea NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (root, seq)
);

CREATE TABLE parts (
    root bigint NOT NULL,
    n bigint NOT NULL,
    audited bigint NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (root, n)
);

-- The audit entries that no checkpoint covers yet. A queue, unlike a cursor, cannot pass a slow transaction by.
CREATE TABLE unsealed (
    root bigint NOT NULL,
    seq bigint NOT NULL,
    PRIMARY KEY (root, seq)
);

CREATE TABLE checkpoints (
    number bigint PRIMARY KEY,
    body text NOT NULL,
    signature bytea NOT NULL
);

-- The hash tree of all audit chains' heads, as of the latest checkpoint.
CREATE TABLE seal_pages (
    digest bytea PRIMARY KEY,
    content bytea NOT NULL
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit record is append-only';
END $$;

CREATE FUNCTION require_erasure() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF (SELECT body LIKE '%"type":"document.erased"%' FROM audit WHERE root = OLD.root ORDER BY seq DESC LIMIT 1) THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'the audit record is append-only';
END $$;

CREATE TRIGGER audit_stays BEFORE UPDATE OR DELETE OR TRUNCATE ON audit EXECUTE FUNCTION refuse_change();
CREATE TRIGGER checkpoints_stay BEFORE UPDATE OR DELETE OR TRUNCATE ON checkpoints EXECUTE FUNCTION refuse_change();
CREATE TRIGGER parts_stay BEFORE TRUNCATE ON parts EXECUTE FUNCTION refuse_change();
CREATE TRIGGER parts_no_update BEFORE UPDATE ON parts
    FOR EACH ROW WHEN (OLD.audited <> 0) EXECUTE FUNCTION refuse_change();
-- AFTER, so that it sees the audit entry which the same statement writes.
CREATE TRIGGER parts_no_delete AFTER DELETE ON parts
    FOR EACH ROW WHEN (OLD.audited <> 0) EXECUTE FUNCTION require_erasure();

CREATE TABLE claims (
    key bytea PRIMARY KEY,
    expires_at bigint,
    tenant text COLLATE "C" NOT NULL,
    value bytea NOT NULL,
    about bigint
);
CREATE INDEX claims_by_subject ON claims (about) WHERE about IS NOT NULL;
CREATE INDEX claims_by_expiry ON claims (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE catalog (
    root bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    entry text NOT NULL,
    PRIMARY KEY (root, key)
);
CREATE INDEX catalog_by_version ON catalog (version, root);

CREATE TABLE deployments (
    id bigint PRIMARY KEY,
    deployed_at bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    name text COLLATE "C",
    source text COLLATE "C",
    author text COLLATE "C"
);

CREATE TABLE resources (
    deployment bigint NOT NULL,
    name text COLLATE "C" NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (deployment, name)
);

CREATE TABLE definitions (
    id bigint PRIMARY KEY,
    deployment bigint NOT NULL,
    version bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    family text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    name text COLLATE "C",
    resource text COLLATE "C" NOT NULL,
    checksum bytea NOT NULL,
    deleted bigint NOT NULL
);
CREATE INDEX definitions_by_key ON definitions (key, version);
CREATE INDEX definitions_by_deployment ON definitions (deployment);

CREATE TABLE instances (
    root bigint NOT NULL,
    n bigint NOT NULL,
    definition bigint NOT NULL,
    started_at bigint NOT NULL,
    ended_at bigint,
    parent bigint,
    tenant text COLLATE "C" NOT NULL,
    state text COLLATE "C" NOT NULL,
    business_key text COLLATE "C",
    starter text COLLATE "C",
    start_node text COLLATE "C" NOT NULL,
    end_reason text,
    restart_of bigint,
    PRIMARY KEY (root, n)
);
CREATE INDEX instances_by_definition ON instances (definition, ended_at, root);
CREATE INDEX instances_by_business_key ON instances (business_key, root) WHERE business_key IS NOT NULL;
-- These go by state, so that no query about ended_at is planned with them.
CREATE INDEX instances_running ON instances (root, n) WHERE state = 'active' OR state = 'suspended';
CREATE INDEX instances_ended ON instances (definition, root) WHERE state <> 'active' AND state <> 'suspended';
CREATE INDEX instances_in_rare_state ON instances (state, root) WHERE state <> 'active' AND state <> 'completed';
-- A root's id begins with its time, so the key sorts all rows by time but those in the indexes of this name.
CREATE INDEX instances_out_of_order ON instances (started_at, root, n) WHERE started_at <> (root >> 21);

CREATE TABLE variable_hashes (
    hash bigint NOT NULL,
    root bigint NOT NULL,
    scope bigint NOT NULL,
    PRIMARY KEY (hash, root, scope)
);

CREATE TABLE tasks (
    root bigint NOT NULL,
    n bigint NOT NULL,
    instance bigint,
    token bigint,
    definition bigint,
    created_at bigint NOT NULL,
    governed bigint NOT NULL,
    escalated bigint NOT NULL,
    priority bigint NOT NULL,
    due_at bigint,
    follow_up_at bigint,
    tenant text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL,
    name text COLLATE "C",
    assignee text COLLATE "C",
    description text COLLATE "C",
    form_key text COLLATE "C",
    suspended bigint NOT NULL,
    details bytea,
    PRIMARY KEY (root, n)
);
CREATE INDEX tasks_by_assignee ON tasks (assignee, root, n) WHERE assignee IS NOT NULL;
CREATE INDEX tasks_by_due_time ON tasks (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasks_out_of_order ON tasks (created_at, root, n) WHERE created_at <> (root >> 21);
CREATE INDEX tasks_by_priority ON tasks (priority DESC, root, n) WHERE priority <> 50;
CREATE INDEX tasks_escalated ON tasks (tenant, root, n) WHERE escalated = 1;
CREATE INDEX tasks_by_topic ON tasks (form_key, tenant, root, n) WHERE governed = 1 AND form_key IS NOT NULL;

CREATE TABLE candidates (
    candidate text COLLATE "C" NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    root bigint NOT NULL,
    n bigint NOT NULL,
    PRIMARY KEY (candidate, tenant, root, n)
);

-- available_at is when the work falls due or, while somebody holds it, when their lease ends.
CREATE TABLE jobs (
    root bigint NOT NULL,
    n bigint NOT NULL,
    instance bigint,
    token bigint,
    definition bigint,
    created_at bigint NOT NULL,
    priority bigint NOT NULL,
    retries bigint NOT NULL,
    failures bigint NOT NULL,
    due_at bigint NOT NULL,
    available_at bigint NOT NULL,
    ripe_at bigint NOT NULL DEFAULT -1,
    in_turn bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    holder text COLLATE "C",
    error text,
    suspended bigint NOT NULL,
    PRIMARY KEY (root, n)
);
-- A job that has retries and is not suspended is in exactly one of these four. It is ripe while ripe_at equals available_at.
CREATE INDEX jobs_plain ON jobs (available_at, root, n)
    WHERE retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority = 0;
CREATE INDEX jobs_unripe ON jobs (available_at)
    WHERE retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority <> 0 AND ripe_at <> available_at;
CREATE INDEX jobs_ripe ON jobs (priority DESC, available_at)
    WHERE retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority <> 0 AND ripe_at = available_at;
CREATE INDEX jobs_connector ON jobs (priority DESC, available_at) WHERE retries > 0 AND suspended = 0 AND kind = 'connector';
-- The jobs whose due times jobs_plain does not sort.
CREATE INDEX jobs_out_of_order ON jobs (due_at, root, n)
    WHERE due_at <> available_at OR retries <= 0 OR suspended <> 0 OR kind = 'connector' OR priority <> 0;
CREATE INDEX jobs_failed ON jobs (root) WHERE error IS NOT NULL OR retries = 0;
CREATE INDEX jobs_in_turn ON jobs (root, instance, priority DESC, n) WHERE in_turn = 1;

CREATE TABLE external_tasks (
    root bigint NOT NULL,
    n bigint NOT NULL,
    instance bigint,
    token bigint,
    definition bigint,
    created_at bigint NOT NULL,
    priority bigint NOT NULL,
    retries bigint,
    failures bigint NOT NULL,
    available_at bigint NOT NULL,
    in_turn bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL,
    topic text COLLATE "C" NOT NULL,
    business_key text COLLATE "C",
    holder text COLLATE "C",
    error text,
    suspended bigint NOT NULL,
    PRIMARY KEY (root, n)
);
CREATE INDEX external_tasks_available ON external_tasks (topic, available_at)
    WHERE (retries IS NULL OR retries > 0) AND suspended = 0;
CREATE INDEX external_tasks_urgent ON external_tasks (topic, priority DESC, available_at)
    WHERE (retries IS NULL OR retries > 0) AND suspended = 0;
CREATE INDEX external_tasks_halted ON external_tasks (root) WHERE retries <= 0 OR suspended <> 0;
CREATE INDEX external_tasks_in_turn ON external_tasks (root, instance, priority DESC, n) WHERE in_turn = 1;

-- Events that have committed and have no position yet: one row for a transaction's.
CREATE TABLE outbox_new (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    events bigint NOT NULL,
    at bigint NOT NULL,
    body bytea NOT NULL
) WITH (toast_tuple_target = 8160);
-- Compressing would hold up the commit.
ALTER TABLE outbox_new ALTER body SET STORAGE EXTERNAL;

-- Its one row is locked while events get their positions.
CREATE TABLE outbox_counter (
    id bigint PRIMARY KEY,
    position bigint NOT NULL
);
INSERT INTO outbox_counter VALUES (1, 0);

-- The position of a row is that of its last event.
CREATE TABLE outbox (
    position bigint PRIMARY KEY,
    events bigint NOT NULL,
    at bigint NOT NULL,
    body bytea NOT NULL
);

CREATE TABLE receivers (
    name text COLLATE "C" PRIMARY KEY,
    position bigint NOT NULL,
    held_until bigint NOT NULL,
    holder text COLLATE "C" NOT NULL,
    failure text COLLATE "C" NOT NULL
);

-- Events that a receiver has refused, and those that wait behind them in the same lane.
CREATE TABLE parked (
    receiver text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    lane bigint NOT NULL,
    attempts bigint NOT NULL,
    retry_at bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    failure text COLLATE "C" NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (receiver, position)
);
CREATE INDEX parked_by_lane ON parked (receiver, lane, position);
CREATE INDEX parked_by_retry ON parked (receiver, retry_at);

-- Who may run the exclusive delegates and requests of an instance, and until when.
CREATE TABLE turns (
    root bigint NOT NULL,
    instance bigint NOT NULL,
    held_until bigint NOT NULL,
    holder text COLLATE "C" NOT NULL,
    PRIMARY KEY (root, instance)
);

CREATE TABLE subscriptions (
    root bigint NOT NULL,
    n bigint NOT NULL,
    instance bigint,
    token bigint,
    definition bigint,
    created_at bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    business_key text COLLATE "C",
    suspended bigint NOT NULL,
    PRIMARY KEY (root, n)
);
CREATE INDEX subscriptions_by_name ON subscriptions (name, business_key) WHERE token IS NOT NULL;
CREATE INDEX subscriptions_to_start ON subscriptions (name) WHERE token IS NULL;

-- A message is no root, but has an id of that kind. due_at is its next attempt, the end of its lease, or when its
-- record is dropped.
CREATE TABLE inbox (
    root bigint NOT NULL,
    n bigint NOT NULL,
    due_at bigint NOT NULL,
    resting bigint NOT NULL,
    attempts bigint NOT NULL,
    wakes bigint NOT NULL,
    wakes_seen bigint NOT NULL,
    address bigint,
    line bigint,
    tenant text COLLATE "C" NOT NULL,
    state text COLLATE "C" NOT NULL,
    message_id text COLLATE "C",
    name text COLLATE "C",
    business_key text COLLATE "C",
    record bytea NOT NULL,
    PRIMARY KEY (root, n)
);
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
    root bigint PRIMARY KEY,
    payload bytea NOT NULL
);

CREATE TABLE inbox_attempts (
    root bigint NOT NULL,
    n bigint NOT NULL,
    record bytea NOT NULL,
    PRIMARY KEY (root, n)
);

-- The reasons to look at kept messages that nobody has followed yet.
CREATE TABLE nudges (
    root bigint NOT NULL,
    version bigint NOT NULL,
    n bigint NOT NULL,
    line bigint,
    name text COLLATE "C" NOT NULL,
    PRIMARY KEY (root, version, n)
);

CREATE TABLE incidents (
    root bigint NOT NULL,
    n bigint NOT NULL,
    instance bigint,
    token bigint,
    definition bigint,
    created_at bigint NOT NULL,
    cause bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL,
    message text,
    signature bigint NOT NULL,
    is_first bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    details bytea NOT NULL,
    PRIMARY KEY (root, n)
);
CREATE INDEX incidents_out_of_order ON incidents (created_at, root, n) WHERE created_at <> (root >> 21);

-- The commands in which a process did something rare, so that a search of history need not replay all journals.
CREATE TABLE marks (
    root bigint NOT NULL,
    version bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    PRIMARY KEY (root, version, kind)
);

-- Tasks that belong to no process, open or ended.
CREATE TABLE lone_tasks (
    root bigint NOT NULL,
    n bigint NOT NULL,
    ended_at bigint,
    tenant text COLLATE "C" NOT NULL,
    chosen_id text COLLATE "C",
    PRIMARY KEY (root, n)
);
CREATE INDEX lone_tasks_by_chosen_id ON lone_tasks (chosen_id) WHERE chosen_id IS NOT NULL;

CREATE TABLE batches (
    root bigint NOT NULL,
    n bigint NOT NULL,
    is_current bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    creator text COLLATE "C",
    PRIMARY KEY (root, n)
);
CREATE INDEX batches_current ON batches (root, n) WHERE is_current = 1;

-- n is the place of the event in the first entry of its chain.
CREATE TABLE operation_log (
    root bigint NOT NULL,
    n bigint NOT NULL,
    at bigint NOT NULL,
    subject bigint NOT NULL,
    definition bigint,
    tenant text COLLATE "C" NOT NULL,
    actor text COLLATE "C",
    PRIMARY KEY (root, n)
);
CREATE INDEX operation_log_by_subject ON operation_log (subject);
CREATE INDEX operation_log_by_time ON operation_log (at);

-- amount is text that sorts as the exact number does. proposed says that a correction waits for a second operator.
CREATE TABLE requests (
    root bigint NOT NULL,
    n bigint NOT NULL,
    definition bigint NOT NULL,
    revision bigint NOT NULL,
    submitted_at bigint NOT NULL,
    priority bigint NOT NULL,
    unattended bigint NOT NULL,
    proposed bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    state text COLLATE "C" NOT NULL,
    blocked text COLLATE "C",
    document_type text COLLATE "C" NOT NULL,
    document_id text COLLATE "C" NOT NULL,
    requester text COLLATE "C" NOT NULL,
    unit text COLLATE "C",
    correlation_id text COLLATE "C" NOT NULL,
    currency text COLLATE "C",
    amount text COLLATE "C",
    PRIMARY KEY (root, n)
);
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
    root bigint NOT NULL,
    n bigint NOT NULL,
    folded text COLLATE "C" NOT NULL,
    PRIMARY KEY (root, n)
);

-- request is set where the engine opened the case.
CREATE TABLE cases (
    root bigint NOT NULL,
    n bigint NOT NULL,
    request bigint,
    open bigint NOT NULL,
    severity bigint NOT NULL,
    priority bigint NOT NULL,
    opened_at bigint NOT NULL,
    due_at bigint,
    escalated bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    unit text COLLATE "C",
    owner text COLLATE "C",
    owning_group text COLLATE "C",
    PRIMARY KEY (root, n)
);
CREATE INDEX cases_open ON cases (tenant, root, n) WHERE open = 1;

-- A case's parties, its links and its own key.
CREATE TABLE case_keys (
    key text COLLATE "C" NOT NULL,
    root bigint NOT NULL,
    n bigint NOT NULL,
    PRIMARY KEY (key, root, n)
);

-- The requests that a worker or the engine is to take up. A holder has only reserved one.
CREATE TABLE dispatches (
    root bigint NOT NULL,
    n bigint NOT NULL,
    by_engine bigint NOT NULL,
    available_at bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    definition text COLLATE "C" NOT NULL,
    holder text COLLATE "C",
    PRIMARY KEY (root, n)
);
CREATE INDEX dispatches_for_workers ON dispatches (tenant, definition, available_at, root, n) WHERE by_engine = 0;
CREATE INDEX dispatches_for_engine ON dispatches (available_at) WHERE by_engine = 1;

-- The operations queue. mildness falls as severity rises, and what never expires has the highest expires_at.
CREATE TABLE operations (
    root bigint NOT NULL,
    n bigint NOT NULL,
    since bigint NOT NULL,
    expires_at bigint NOT NULL,
    mildness bigint NOT NULL,
    stuck bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    hindrance text COLLATE "C" NOT NULL,
    owner text COLLATE "C",
    owning_group text COLLATE "C",
    currency text COLLATE "C",
    amount text COLLATE "C",
    PRIMARY KEY (root, n)
);
CREATE INDEX operations_by_age ON operations (tenant, since, root, n);
CREATE INDEX operations_by_expiry ON operations (tenant, expires_at, root, n);
CREATE INDEX operations_by_severity ON operations (tenant, mildness, since, root, n);
CREATE INDEX operations_by_amount ON operations (tenant, currency, amount, root, n) WHERE currency IS NOT NULL;

-- Where the audit chains have decisions, refusals and corrections. A decision in one's own name is in the key alone.
CREATE TABLE acts (
    actor text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    root bigint NOT NULL,
    seq bigint NOT NULL,
    place bigint NOT NULL,
    request bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    holder text COLLATE "C",
    PRIMARY KEY (actor, at, root, seq, place)
);
CREATE INDEX acts_by_holder ON acts (holder, at, root, seq, place) WHERE holder IS NOT NULL;
CREATE INDEX acts_by_kind ON acts (kind, at, root, seq, place) WHERE kind <> 'decision';

-- Who has made or decided on any revision of a document.
CREATE TABLE participants (
    participant text COLLATE "C" NOT NULL,
    root bigint NOT NULL,
    PRIMARY KEY (participant, root)
);
