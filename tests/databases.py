"""Databases to run exported SQL in. Each takes an Arrow table, and yields a function.

Keyword arguments give columns other SQL types.
"""

import hashlib
import json
import os
import sqlite3
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import duckdb
import pyarrow as pa
import pytest
from pyarrow import parquet

_TYPES = {
    "double": "DOUBLE PRECISION",
    "float": "FLOAT4",
    "int64": "BIGINT",
    "string": "VARCHAR(40)",
    "bool": "BOOLEAN",
    "time64[us]": "TIME",
}


def _numbered(table):
    return table.append_column("place", pa.array(range(len(table))))


def _setting(name):
    return os.environ.get(name) or pytest.skip(f"set {name} to run this")


@contextmanager
def in_duckdb(table):
    with duckdb.connect() as db:
        db.from_arrow(_numbered(table)).create("t")
        yield lambda sql, source="t": db.sql(
            f"SELECT {sql} FROM {source} ORDER BY place"
        ).fetchall()


def _filled(cursor, table, mark, slot, moment, fix, types):
    table = _numbered(table)
    types = {field.name: _TYPES.get(str(field.type), moment) for field in table.schema} | types
    columns = (f"{mark}{name.replace(mark, mark * 2)}{mark} {types[name]}" for name in types)
    cursor.execute(f"CREATE TEMPORARY TABLE t ({', '.join(columns)})")
    rows = [tuple(map(fix, row.values())) for row in table.to_pylist()]
    cursor.executemany(f"INSERT INTO t VALUES ({', '.join([slot] * table.num_columns)})", rows)

    def run(sql, source="t"):
        cursor.execute(f"SELECT {sql} FROM {source} ORDER BY place")
        return cursor.fetchall()

    return run


@contextmanager
def in_sqlite(table, **types):
    db = sqlite3.connect(":memory:")
    db.create_function("md5", 1, lambda text: text and hashlib.md5(text.encode()).hexdigest())
    yield _filled(
        db.cursor(), table, '"', "?", "TEXT", lambda v: str(v) if hasattr(v, "hour") else v, types
    )
    db.close()


@contextmanager
def in_postgres(table, **types):
    address = _setting("EVOHULL_TEST_POSTGRES")
    import psycopg

    with psycopg.connect(address, autocommit=True) as db:
        yield _filled(db.cursor(), table, '"', "%s", "TIMESTAMP", lambda value: value, types)


@contextmanager
def in_mysql(table, **types):
    """The server's default collation, which ignores case, accents and trailing spaces, is kept."""
    url = urlsplit(_setting("EVOHULL_TEST_MYSQL"))
    import pymysql

    login = {"user": url.username, "password": url.password or "", "database": url.path[1:]}
    with pymysql.connect(host=url.hostname, port=url.port, **login) as db:
        yield _filled(
            db.cursor(), table, "`", "%s", "DATETIME", lambda v: v if v == v else None, types
        )


@contextmanager
def in_spark(table):
    _setting("EVOHULL_TEST_SPARK")
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.host", "127.0.0.1").config(
        "spark.sql.session.timeZone", "UTC"
    )
    with builder.getOrCreate() as spark:
        spark.createDataFrame(_numbered(table)).createTempView("t")
        yield lambda sql, source="t": [
            row[:1]
            for row in sorted(
                spark.sql(f"SELECT {sql}, place FROM {source}").collect(), key=lambda row: row[1]
            )
        ]


@contextmanager
def in_clickhouse(table):
    _setting("EVOHULL_TEST_CLICKHOUSE")
    from chdb.session import Session

    with TemporaryDirectory() as folder, Session(folder) as db:
        parquet.write_table(_numbered(table), path := f"{folder}/t.parquet")
        db.query(f"CREATE TABLE t ENGINE = Memory AS SELECT * FROM file('{path}')")

        def run(sql, source="t"):
            query = f"SELECT {sql} FROM {source} ORDER BY place"
            return list(map(json.loads, db.query(query, "JSONCompactEachRow").data().splitlines()))

        yield run


@contextmanager
def in_trino(table):
    """The server needs a catalogue named memory."""
    url = urlsplit(_setting("EVOHULL_TEST_TRINO"))
    import trino

    table = _numbered(table)
    names = {"double": "DOUBLE", "float": "REAL", "time64[us]": "TIME(6)"}
    types = [(_TYPES | names).get(str(field.type), "TIMESTAMP(6)") for field in table.schema]

    def cell(value, sql_type):
        text = "NaN" if value != value else str(value).replace("'", "''")
        return f"CAST(NULL AS {sql_type})" if value is None else f"CAST('{text}' AS {sql_type})"

    with trino.dbapi.connect(
        url.hostname, url.port, "test", catalog="memory", schema="default"
    ) as db:
        cursor = db.cursor()
        rows = (f"ROW({', '.join(map(cell, row.values(), types))})" for row in table.to_pylist())
        columns = ", ".join('"{}"'.format(name.replace('"', '""')) for name in table.column_names)
        cursor.execute("DROP TABLE IF EXISTS t").fetchall()
        cursor.execute(f"CREATE TABLE t ({columns}) AS VALUES {', '.join(rows)}").fetchall()
        yield lambda sql, source="t": cursor.execute(
            f"SELECT {sql} FROM {source} ORDER BY place"
        ).fetchall()


DATABASES = {
    "duckdb": in_duckdb,
    "sqlite": in_sqlite,
    "postgres": in_postgres,
    "mysql": in_mysql,
    "spark": in_spark,
    "databricks": in_spark,
    "clickhouse": in_clickhouse,
    "trino": in_trino,
}
