"""The first tables."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, String

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "identities",
        Column("id", String, primary_key=True),
        Column("address", String),
        Column("history", LargeBinary),
        Column("delete_at", Double, index=True),
    )
    op.create_table(
        "fingerprints",
        Column("fingerprint", String, primary_key=True),
        Column("identity", String, nullable=False, index=True),
    )
    op.create_table(
        "statements",
        Column("identity", String, primary_key=True),
        Column("text", String, primary_key=True),
        Column("kind", String, primary_key=True),
        Column("key", String, primary_key=True),
        Column("time", Double, nullable=False),
        Column("receipt", LargeBinary),
    )
    op.create_table(
        "log_head",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("size", BigInteger, nullable=False),
    )
    op.create_table(
        "log_nodes",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("hash", LargeBinary, nullable=False),
    )
    op.create_table(
        "own_keys",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("sealed", String, nullable=False),
        Column("endorsement", LargeBinary, nullable=False),
    )
    op.create_table(
        "challenges",
        Column("fingerprint", String, primary_key=True),
        Column("request", LargeBinary, nullable=False),
        Column("code", String, nullable=False),
        Column("tries", Integer, nullable=False),
        Column("expires", Double, nullable=False, index=True),
    )
    op.create_table(
        "counters",
        Column("name", String, primary_key=True),
        Column("used", BigInteger, nullable=False),
        Column("expires", Double, index=True),
    )
    op.create_table(
        "tokens",
        Column("hash", String, primary_key=True),
        Column("name", String, nullable=False, unique=True),
    )
    op.create_table(
        "mail",
        Column("id", String, primary_key=True),
        Column("message", LargeBinary, nullable=False),
        Column("due", Double, nullable=False, index=True),
        Column("expires", Double, nullable=False),
    )
    op.execute("INSERT INTO log_head VALUES (1, 0)")
