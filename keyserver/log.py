"""The append-only log of changes. It stores the hash of every whole subtree, and no entry."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, insert, select, update

from identitylm.directory.protocol import merkle
from identitylm.directory.protocol.merkle import Node, Span
from keyserver import database
from keyserver.tables import log_head, log_nodes


def lock(connection: Connection) -> int:
    """Return the log's size, and keep other changes out until this transaction ends."""
    touched = update(log_head).values(size=log_head.c.size).returning(log_head.c.size)
    return int(connection.execute(touched).scalar_one())


def size(connection: Connection) -> int:
    return int(connection.execute(select(log_head.c.size)).scalar_one())


def append(connection: Connection, index: int, entry: bytes) -> None:
    """`index` is what `lock` returned."""
    whole = (index + 1 & -(index + 1)).bit_length() - 1
    left = _read(connection, ((height, (index >> height) - 1) for height in range(whole)))
    hashes = [merkle.leaf_hash(entry)]
    for height in range(whole):
        hashes.append(merkle.parent_hash(left[height, (index >> height) - 1], hashes[-1]))
    rows = [
        {"id": node_id((height, index >> height)), "hash": h} for height, h in enumerate(hashes)
    ]
    connection.execute(insert(log_nodes), rows)
    connection.execute(update(log_head).values(size=index + 1))


def hashes(connection: Connection, lists: Sequence[Sequence[Span]]) -> list[list[bytes]]:
    """Return the hash of each span of leaves, with one query for all."""
    nodes = {node for spans in lists for span in spans for node in merkle.nodes_of(span)}
    known = _read(connection, nodes)
    return [[merkle.span_hash(span, known) for span in spans] for spans in lists]


def node_id(node: Node) -> int:
    """Number the nodes from left to right, so that those of one proof lie close together."""
    height, place = node
    return (2 * place + 1 << height) - 1


def _read(connection: Connection, nodes: Iterable[Node]) -> dict[Node, bytes]:
    ids = {node_id(node): node for node in nodes}
    listed = database.is_among(connection.dialect.name, log_nodes.c.id, "ids")
    rows = connection.execute(select(log_nodes).where(listed), {"ids": list(ids)}) if ids else ()
    return {ids[row.id]: row.hash for row in rows}
