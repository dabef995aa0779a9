"""The schema. A release only ever adds to this list, and tests/fixtures has each format."""

APPLICATION_ID = 0x7A657068  # "zeph"

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE chats (
            n INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            title TEXT NOT NULL,
            created TEXT NOT NULL,
            updated TEXT NOT NULL,
            headless INTEGER NOT NULL,
            head TEXT,
            deleted TEXT,
            provider TEXT NOT NULL,
            model TEXT NOT NULL,
            choice TEXT NOT NULL,
            in_force TEXT NOT NULL,
            type TEXT NOT NULL,
            base_url TEXT NOT NULL,
            api_key_env TEXT NOT NULL,
            system TEXT NOT NULL
        )""",
        "CREATE INDEX chats_by_time ON chats (updated)",
        "CREATE INDEX chats_deleted ON chats (deleted) WHERE deleted IS NOT NULL",
        "CREATE INDEX chats_empty ON chats (n) WHERE head IS NULL",
        # The long columns come last, so that reading a short one never walks their pages.
        """CREATE TABLE turns (
            n INTEGER PRIMARY KEY,
            chat INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
            id TEXT NOT NULL,
            parent TEXT,
            kind TEXT NOT NULL,
            created TEXT NOT NULL,
            level TEXT NOT NULL,
            provider TEXT NOT NULL,
            model TEXT NOT NULL,
            served_by TEXT NOT NULL,
            effort_picked TEXT,
            effort_sent TEXT,
            effort_budget INTEGER,
            effort_label TEXT NOT NULL,
            usage_input INTEGER,
            usage_output INTEGER,
            usage_reasoning INTEGER,
            seconds_first_token REAL,
            seconds_first_word REAL,
            seconds_total REAL,
            stop TEXT,
            detail TEXT NOT NULL,
            warnings TEXT NOT NULL,
            prompt TEXT NOT NULL,
            text TEXT NOT NULL,
            thinking TEXT NOT NULL,
            sealed TEXT,
            UNIQUE (chat, id)
        )""",
        "CREATE INDEX turns_unfinished ON turns (n) WHERE stop IS NULL",
        "CREATE TABLE files (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL)",
        """CREATE TABLE attachments (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            position INTEGER NOT NULL,
            name TEXT NOT NULL,
            media_type TEXT NOT NULL,
            sha256 TEXT NOT NULL,
            PRIMARY KEY (turn, position)
        )""",
        """CREATE TABLE drafts (
            window TEXT PRIMARY KEY,
            process INTEGER NOT NULL,
            updated TEXT NOT NULL,
            content TEXT NOT NULL
        )""",
        # Their rowids are those of turns and of chats.
        """CREATE VIRTUAL TABLE turn_words USING fts5 (
            words, tokenize = 'unicode61 remove_diacritics 2', prefix = '1 2 3', columnsize = 0
        )""",
        """CREATE VIRTUAL TABLE title_words USING fts5 (
            words, tokenize = 'unicode61 remove_diacritics 2', columnsize = 0
        )""",
        """CREATE TRIGGER turn_gone AFTER DELETE ON turns BEGIN
            DELETE FROM turn_words WHERE rowid = old.n;
        END""",
        """CREATE TRIGGER chat_gone AFTER DELETE ON chats BEGIN
            DELETE FROM title_words WHERE rowid = old.n;
        END""",
    ),
    (
        # `details` is JSON: the reasons, the questions and their answers.
        """CREATE TABLE trajectory (
            turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
            vagueness_score REAL,
            complexity_score REAL,
            reasoning_effort TEXT,
            outcome TEXT NOT NULL,
            mark TEXT NOT NULL,
            details TEXT NOT NULL
        )""",
    ),
    (
        # Apart from turns, where a new column would come after the long ones.
        """CREATE TABLE receipts (
            turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
            at TEXT NOT NULL,
            usage_cached INTEGER,
            usage_cache_written INTEGER,
            reasoning_estimate INTEGER,
            cost_usd REAL,
            cost_is_estimate INTEGER NOT NULL,
            comparison TEXT,
            won INTEGER NOT NULL
        )""",
        "CREATE INDEX receipts_by_time ON receipts (at)",
        "CREATE INDEX turns_by_model ON turns (provider, model)",
        # So that deleting a chat does not give the day's spending limit back.
        "CREATE TABLE deleted_costs (at TEXT NOT NULL, cost_usd REAL NOT NULL)",
        """CREATE TRIGGER receipt_gone AFTER DELETE ON receipts WHEN old.cost_usd > 0 BEGIN
            INSERT INTO deleted_costs VALUES (old.at, old.cost_usd);
            DELETE FROM deleted_costs WHERE at < date('now', '-2 days');
        END""",
    ),
    (
        "ALTER TABLE chats ADD folder TEXT",
        "CREATE INDEX chats_by_folder ON chats (folder, updated)",
        "CREATE INDEX turns_by_parent ON turns (chat, parent)",
        "CREATE INDEX trajectory_judged ON trajectory (outcome) WHERE mark != '' OR outcome != ''",
        # The last four columns are JSON. A step that is a turn's whole reply, and only thinks
        # and answers, has no `parts`: they are the turn's `thinking` and `text`.
        """CREATE TABLE steps (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            position INTEGER NOT NULL,
            stop TEXT,
            usage_input INTEGER,
            usage_output INTEGER,
            usage_reasoning INTEGER,
            usage_cached INTEGER,
            usage_cache_written INTEGER,
            seconds_first_token REAL,
            seconds_first_word REAL,
            seconds_total REAL,
            cost_usd REAL,
            cost_is_estimate INTEGER NOT NULL,
            sources TEXT,
            parts TEXT,
            results TEXT,
            signed TEXT,
            PRIMARY KEY (turn, position)
        )""",
        """INSERT INTO steps SELECT n, 0, stop,
            usage_input, usage_output, usage_reasoning, usage_cached, usage_cache_written,
            seconds_first_token, seconds_first_word, seconds_total,
            cost_usd, coalesce(cost_is_estimate, 0), NULL, NULL, NULL, sealed
        FROM turns LEFT JOIN receipts ON turn = n
        WHERE text != '' OR thinking != '' OR sealed IS NOT NULL OR coalesce(
            usage_input, usage_output, usage_reasoning, usage_cached, usage_cache_written
        ) IS NOT NULL""",
        "UPDATE turns SET sealed = NULL WHERE sealed IS NOT NULL",
        # The files that a turn's tools returned.
        """CREATE TABLE result_files (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            sha256 TEXT NOT NULL,
            PRIMARY KEY (turn, sha256)
        ) WITHOUT ROWID""",
        # What stats adds up. A request that was refused says nothing of its level, and a reply
        # that is not whole would make its level look quick and cheap.
        """CREATE VIEW answered_turns AS SELECT provider, model,
            coalesce(nullif(effort_sent, ''), 'budget:' || nullif(effort_budget, 0), '') AS level,
            created, n AS turn, chat,
            stop IS 'end' AND kind = 'prompt' AS is_whole,
            effort_picked IS 'auto' AS is_auto,
            seconds_first_word AS wait,
            coalesce(reasoning_estimate, usage_reasoning) AS reasoning,
            coalesce(reasoning_estimate, 0) != 0 AS reasoning_is_estimate,
            cost_usd AS usd,
            coalesce(cost_is_estimate, 0) AS usd_is_estimate,
            nullif(mark, '') AS mark, comparison, coalesce(won, 0) AS won
        FROM turns LEFT JOIN receipts ON receipts.turn = n
            LEFT JOIN trajectory ON trajectory.turn = n
        WHERE stop IN ('end', 'length')
            OR coalesce(seconds_first_word, usage_output, cost_usd, reasoning_estimate) IS NOT NULL
        """,
        # A copy of that view, which can be read without the pages that hold text.
        """CREATE TABLE answers (
            provider TEXT NOT NULL,
            model TEXT NOT NULL,
            level TEXT NOT NULL,
            created TEXT NOT NULL,
            turn INTEGER NOT NULL UNIQUE REFERENCES turns ON DELETE CASCADE,
            chat INTEGER NOT NULL,
            is_whole INTEGER NOT NULL,
            is_auto INTEGER NOT NULL,
            wait REAL,
            reasoning INTEGER,
            reasoning_is_estimate INTEGER NOT NULL,
            usd REAL,
            usd_is_estimate INTEGER NOT NULL,
            mark TEXT,
            comparison TEXT,
            won INTEGER NOT NULL,
            PRIMARY KEY (provider, model, level, created, turn)
        ) WITHOUT ROWID""",
        "INSERT INTO answers SELECT * FROM answered_turns",
        """CREATE INDEX answers_by_time ON answers (
            created, chat, is_whole, reasoning, reasoning_is_estimate, usd, usd_is_estimate
        )""",
        """CREATE INDEX answers_judged ON answers (chat, mark, comparison, won)
            WHERE mark IS NOT NULL OR comparison IS NOT NULL""",
    ),
    (
        # What `auto` has learned. A sweep's examples, and a file's, belong to no chat.
        """CREATE TABLE examples (
            n INTEGER PRIMARY KEY AUTOINCREMENT,
            key TEXT NOT NULL UNIQUE,
            chat INTEGER REFERENCES chats ON DELETE CASCADE,
            source TEXT NOT NULL,
            gain REAL NOT NULL,
            score REAL NOT NULL,
            size REAL NOT NULL,
            excerpt TEXT NOT NULL,
            marks BLOB NOT NULL
        )""",
        "CREATE INDEX examples_by_chat ON examples (chat)",
    ),
    (
        # `tools` has commas between its words. A chat that chose none has the config's.
        "ALTER TABLE chats ADD mode TEXT",
        "ALTER TABLE chats ADD tools TEXT",
        "ALTER TABLE chats ADD subfolder TEXT",
    ),
    (
        # A turn's log. An entry that is no step has only a `kind` and JSON `content`.
        "ALTER TABLE steps RENAME TO entries",
        "ALTER TABLE entries ADD kind TEXT NOT NULL DEFAULT 'step'",
        "ALTER TABLE entries ADD content TEXT",
        # A step with no label has its turn's effort, which spares rewriting every result.
        "ALTER TABLE entries ADD effort_picked TEXT",
        "ALTER TABLE entries ADD effort_sent TEXT",
        "ALTER TABLE entries ADD effort_budget INTEGER",
        "ALTER TABLE entries ADD effort_label TEXT",
        """INSERT INTO entries (turn, position, cost_is_estimate, kind, content)
        SELECT n, (SELECT coalesce(max(position) + 1, 0) FROM entries WHERE turn = n) + key, 0,
            'notice', json_object('text', value)
        FROM turns, json_each(CASE WHEN json_valid(warnings) THEN warnings END)
        WHERE typeof(key) = 'integer'""",
        "UPDATE turns SET warnings = '[]' WHERE warnings != '[]'",
    ),
    (
        # What a job's system prompt says of git. It is kept so that the prompt stays the same.
        "ALTER TABLE chats ADD git_state TEXT",
        # Whether a job's first attempt passed its check. `auto` starts its ladder by these.
        """CREATE TABLE first_tries (
            n INTEGER PRIMARY KEY,
            project TEXT NOT NULL,
            model TEXT NOT NULL,
            level TEXT NOT NULL,
            passed INTEGER NOT NULL,
            chat INTEGER REFERENCES chats ON DELETE CASCADE -- A sweep's have none.
        )""",
        "CREATE INDEX first_tries_by_project ON first_tries (project, model)",
        # What the day's limit counts. It stands apart from the chats, which may be private,
        # deleted, or paid for elsewhere.
        "CREATE TABLE spending (id TEXT PRIMARY KEY, at TEXT NOT NULL, usd REAL NOT NULL)",
        "CREATE INDEX spending_by_time ON spending (at)",
        """INSERT INTO spending SELECT hex(randomblob(8)), at, cost_usd FROM (
            SELECT at, cost_usd FROM receipts UNION ALL SELECT at, cost_usd FROM deleted_costs
        ) WHERE at >= date('now', '-2 days') AND cost_usd > 0""",
        "DROP TRIGGER receipt_gone",
        "DROP TABLE deleted_costs",
        "DROP INDEX receipts_by_time",
    ),
)
