"""The store's format. Its version is the number of steps applied.

Never edit a step: users' files have already been through it. Add one.
"""


def _search_tables(collection: str) -> tuple[str, ...]:
    """Part of a step, so never edited. search/index.py uses them."""
    return (
        # AUTOINCREMENT, or a vector that was being made for a removed item could go to a new one.
        f"""CREATE TABLE {collection}_items (
            id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, grouping TEXT NOT NULL,
            text TEXT NOT NULL, data TEXT NOT NULL, vector BLOB
        )""",
        f"CREATE INDEX {collection}_by_group ON {collection}_items (grouping)",
        f"CREATE TABLE {collection}_signs (id INTEGER PRIMARY KEY, model TEXT NOT NULL DEFAULT '', signs BLOB)",
        f"CREATE VIRTUAL TABLE {collection}_words USING fts5(words, tokenize = 'porter unicode61 remove_diacritics 2')",
        f"INSERT INTO {collection}_words ({collection}_words, rank) VALUES ('secure-delete', 1)",
    )


def _renamed(old: str, new: str) -> tuple[str, ...]:
    """Part of a step, so never edited. Gives the real devices whose IDs begin with `old` another beginning."""
    in_json = f"""'"{old}', '"{new}'"""
    return (
        *(
            f"UPDATE OR REPLACE {table} SET device = '{new}' || substr(device, {len(old) + 1}) "
            f"WHERE home = 'real' AND device GLOB '{old}*'"
            for table in ("journal", "nicknames", "placements", "protections")
        ),
        f"UPDATE schedule SET entry = replace(entry, {in_json}) WHERE home = 'real'",
        f"UPDATE memories SET data = replace(data, {in_json}) "
        """WHERE kind = 'routine' AND data NOT LIKE '%"home": "simulated"%'""",
    )


STEPS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE journal (
            id INTEGER PRIMARY KEY,
            turn TEXT NOT NULL,      -- shared by the actions of one turn
            time REAL NOT NULL,      -- Unix time
            home TEXT NOT NULL,      -- "real", or "simulated", so that the two never mix
            room TEXT,
            route TEXT NOT NULL,
            words TEXT NOT NULL,     -- the request
            tool TEXT NOT NULL,
            device TEXT NOT NULL,
            name TEXT NOT NULL,
            via TEXT NOT NULL,       -- the scene or script that this was part of
            wanted TEXT NOT NULL,    -- JSON
            before TEXT NOT NULL,    -- JSON
            status TEXT NOT NULL,
            reason TEXT NOT NULL
        )""",
        "CREATE INDEX journal_by_time ON journal (time)",
        "CREATE INDEX journal_by_turn ON journal (turn)",
        "CREATE TABLE pin_failures (time REAL NOT NULL)",
    ),
    ("CREATE TABLE nicknames (id INTEGER PRIMARY KEY, home TEXT NOT NULL, device TEXT NOT NULL, name TEXT NOT NULL)",),
    (
        "CREATE TABLE list_items (id INTEGER PRIMARY KEY, home TEXT NOT NULL, list TEXT NOT NULL, item TEXT NOT NULL)",
        "CREATE TABLE volumes (room TEXT PRIMARY KEY, level INTEGER NOT NULL)",
    ),
    # AUTOINCREMENT, or a new entry could take the ID of one that another process is still ringing for.
    ("CREATE TABLE schedule (id INTEGER PRIMARY KEY AUTOINCREMENT, home TEXT NOT NULL, entry TEXT NOT NULL)",),
    (*_search_tables("documents"), *_search_tables("memories")),
    (
        """CREATE TABLE memories (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, text TEXT NOT NULL,
            data TEXT NOT NULL, time REAL NOT NULL, told INTEGER NOT NULL, until REAL, archived INTEGER NOT NULL,
            uses INTEGER NOT NULL, used REAL, stage INTEGER NOT NULL, indexed INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX memories_by_kind ON memories (kind, time)",
        "CREATE INDEX memories_by_time ON memories (time)",
        "CREATE INDEX memories_unread ON memories (stage) WHERE stage < 2",
        "CREATE INDEX memories_unindexed ON memories (number) WHERE NOT indexed",
        "CREATE TABLE memory_links (memory TEXT NOT NULL, entity TEXT NOT NULL, role TEXT NOT NULL)",
        "CREATE INDEX memory_links_by_memory ON memory_links (memory)",
        "CREATE INDEX memory_links_by_entity ON memory_links (entity)",
        "CREATE TABLE memory_pause (paused INTEGER PRIMARY KEY)",
    ),
    (
        "CREATE TABLE document_roots (location TEXT PRIMARY KEY, wanted INTEGER NOT NULL)",
        """CREATE TABLE documents (
            location TEXT PRIMARY KEY, stamp TEXT NOT NULL, kept_in TEXT NOT NULL, passages INTEGER NOT NULL,
            problem TEXT NOT NULL, read_at REAL NOT NULL
        )""",
    ),
    ("CREATE TABLE placements (home TEXT NOT NULL, device TEXT NOT NULL, area TEXT NOT NULL)",),
    # Of an undo: the turns that it was aimed at, with spaces between. Empty for whichever came last.
    ("ALTER TABLE journal ADD COLUMN undoes TEXT NOT NULL DEFAULT ''",),
    ("CREATE TABLE uploads (location TEXT PRIMARY KEY, stamp TEXT NOT NULL, content BLOB NOT NULL)",),
    (
        """CREATE TABLE protections (
            home TEXT NOT NULL, device TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (home, device, state)
        )""",
        # How often anything was forgotten, or memory switched off or on. Running processes watch it.
        "CREATE TABLE memory_upheavals (count INTEGER NOT NULL)",
        "INSERT INTO memory_upheavals VALUES (0)",
        "DROP INDEX journal_by_turn",
        "CREATE INDEX journal_by_turn ON journal (turn, device)",
        "UPDATE memories SET indexed = 0",  # their links are stems, and the stemmer changed
    ),
    # Home Assistant's humidifiers and helpers became kinds of their own, and an ID begins with its kind.
    (
        *_renamed("switch.humidifier.", "humidifier."),
        *(
            query
            for kind in ("button", "number", "select")
            for query in _renamed(f"input_{kind}.", f"{kind}.input_{kind}.")
        ),
    ),
    ("CREATE TABLE do_not_disturb (room TEXT PRIMARY KEY, until REAL NOT NULL)",),
    ("CREATE TABLE events (home TEXT NOT NULL, key TEXT NOT NULL, object TEXT NOT NULL, PRIMARY KEY (home, key))",),
    (
        """CREATE TABLE usual_devices (
            home TEXT NOT NULL, room TEXT NOT NULL, job TEXT NOT NULL, device TEXT NOT NULL, time REAL NOT NULL,
            PRIMARY KEY (home, room, job)
        )""",
    ),
    (
        "ALTER TABLE documents ADD COLUMN subject TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE documents ADD COLUMN read_by TEXT NOT NULL DEFAULT ''",
    ),
)
