"""How each SQL dialect says the few things that reading a column needs.

In the templates, {x} is a column or an expression, {text} is it cast to text, and {fail} stops the
query with a message. Each reading takes a column of the proper type or of text. SQLite and MySQL
cast bad text to 0 without complaint, so their readings check it first.
"""

import re
from dataclasses import dataclass, replace

import sqlglot
from sqlglot import exp

from evohull.errors import EvohullError, suggestion
from evohull.table.cells import FALSE_WORDS, TRUE_WORDS

# Words that several databases reserve, but that SQLGlot's lists of keywords lack.
_RESERVED = "BY CAST CHECK CURRENT GROUP KEY OF ORDER PRIMARY TO USER".split()  # noqa: SIM905


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    text: str
    trim: str  # of `cells.PADDING`
    exact: str = "{x}"  # text that is compared with regard to case and trailing spaces
    is_text: str | None  # None where a column's type cannot be asked
    matches: str | None  # the whole of {x} against the regular expression {pattern}
    # Every message ends in {text}, so that no planner can raise it ahead of the row.
    fail: str = "CAST({message} || {text} AS {type})"
    double: str = "DOUBLE"
    number: str  # a float64, which is NULL for NaN
    boolean: str = "CAST({x} AS BOOLEAN)"
    timestamp: str = "TIMESTAMP"
    date: str = "CAST({x} AS TIMESTAMP)"
    time_type: str = "TIME"
    zoned_date: str | None = None  # in UTC, where `date` would use the session's zone
    date_literal: str = "CAST({x} AS DATE)"
    time: str = "CAST({x} AS TIME)"
    time_literal: str = "CAST({x} AS TIME)"
    infinity: str | None = None  # where it cannot be cast from text
    whole: str = "CAST({x} AS DECIMAL(18, 0))"  # a number that prints with no point or exponent
    md5: str = "MD5({x})"  # of UTF-8 text, in lower-case hexadecimal
    # It ends a step of a query, whose SQL the planner would otherwise copy to each place of use.
    unmerged: str = ""
    has_booleans: bool = True
    quotes_names: bool = True

    @property
    def escapes_backslashes(self) -> bool:
        return self.string("\\").count("\\") > 1

    def string(self, text: str) -> str:
        if self.name == "tsql":  # without N, it would be in the database's code page
            return "N" + exp.Literal.string(text).sql(self.name)
        return str(exp.Literal.string(text).sql(self.name))

    def identifier(self, name: str) -> str:
        if not self.quotes_names and re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
            rules = sqlglot.Dialect.get_or_raise(self.name)
            reserved = rules.generator_class.RESERVED_KEYWORDS
            if (
                name.upper() not in {*rules.tokenizer_class.KEYWORDS, *_RESERVED}
                and name.lower() not in reserved
            ):
                return name
            # A keyword must be quoted, in the letter case that it would have been given.
            name = rules.normalize_identifier(exp.Identifier(this=name, quoted=False)).name
        # SQLite would silently take a double-quoted name that it cannot find for a string.
        quoting = "mysql" if self.name == "sqlite" else self.name
        return str(exp.Identifier(this=name, quoted=True).sql(quoting))


def _listed(words: tuple[str, ...]) -> str:
    return ", ".join(f"'{word}'" for word in words)


_BOOLEAN_WORDS = (
    f"CASE WHEN LOWER({{text}}) IN ({_listed(TRUE_WORDS)}) THEN TRUE"
    f" WHEN LOWER({{text}}) IN ({_listed(FALSE_WORDS)}) THEN FALSE"
    " WHEN {text} <> '' THEN {fail} END"
)
_OR_FAIL = " WHEN {text} <> '' THEN {fail} END"
_IN_UTC = "(CAST({x} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')"

DUCKDB = Dialect(
    name="duckdb",
    text="CAST({x} AS VARCHAR)",
    trim=r"TRIM({x}, E' \t\r\n' || CHR(160))",
    is_text="TYPEOF({x}) = 'VARCHAR'",
    matches="REGEXP_FULL_MATCH({x}, {pattern})",
    number="NULLIF(CAST({x} AS DOUBLE), 'NaN')",
    zoned_date=_IN_UTC,
)
_SQLITE = Dialect(
    name="sqlite",
    text="CAST({x} AS TEXT)",
    trim="TRIM({x}, CHAR(32, 9, 13, 10, 160))",
    exact="{x} COLLATE BINARY",
    is_text="TYPEOF({x}) = 'text'",
    matches=None,
    fail="JSON_EXTRACT('0', {message} || {text})",  # a bad path, which the error quotes
    double="REAL",
    # In a comparison with a number, SQLite converts text only if all of it is a number.
    number="CASE WHEN CAST({x} AS NUMERIC) = {x} THEN CAST({x} AS REAL)" + _OR_FAIL,
    boolean=_BOOLEAN_WORDS,
    date="CASE WHEN {x} LIKE '____-%' AND JULIANDAY({x}) THEN JULIANDAY({x})" + _OR_FAIL,
    date_literal="JULIANDAY({x})",
    time="CASE WHEN {x} LIKE '__:%' AND TIME({x}) <> '' THEN STRFTIME('%H:%M:%f', {x})" + _OR_FAIL,
    time_literal="STRFTIME('%H:%M:%f', {x})",
    infinity="9e999",
    unmerged="LIMIT -1 OFFSET 0",
)
_POSTGRES = Dialect(
    name="postgres",
    text="CAST({x} AS TEXT)",
    trim=r"BTRIM({x}, E' \t\r\n\u00A0')",
    is_text="CAST(PG_TYPEOF({x}) AS TEXT) IN ('text', 'character varying', 'character', 'citext')",
    matches="{x} ~ ('^(' || {pattern} || ')$')",
    double="DOUBLE PRECISION",
    # Through text, a `real` is the number that PostgreSQL shows and exports: 0.7, not 0.69999999.
    number="NULLIF(CAST({text} AS DOUBLE PRECISION), 'NaN')",
    boolean="CAST({text} AS BOOLEAN)",
    zoned_date="(TO_TIMESTAMP(EXTRACT(EPOCH FROM {x})) AT TIME ZONE 'UTC')",
    unmerged="OFFSET 0",
)
_MYSQL = Dialect(
    name="mysql",
    text="CAST({x} AS CHAR)",
    trim=r"REGEXP_REPLACE({x}, '^[ \\t\\r\\n\\xA0]+|[ \\t\\r\\n\\xA0]+$', '')",
    exact="CAST({x} AS BINARY)",
    is_text="CHARSET({x}) <> 'binary'",
    matches="{x} REGEXP CONCAT('^(', {pattern}, ')$')",
    fail="EXP(1000 + LENGTH(CONCAT({message}, {text})))",  # an overflow, which the error quotes
    # Through text, an ENUM gives its value and not its index.
    number=(
        "CASE WHEN {text} REGEXP '^ *[-+]?[0-9]*[.]?[0-9]*(e[-+]?[0-9]+)? *$'"
        " AND {text} REGEXP '[0-9]' THEN CAST({text} AS DOUBLE)" + _OR_FAIL
    ),
    boolean=_BOOLEAN_WORDS,
    date=(
        "CASE WHEN {text} REGEXP '^[1-9][0-9]{{3}}-[01][0-9]-[0-3][0-9]([ T][0-9:.]+)?$'"
        " THEN CAST({text} AS DATETIME(6))" + _OR_FAIL
    ),
    time=(
        "CASE WHEN {text} REGEXP '^[0-2]?[0-9]:[0-5][0-9][0-9:.]*$'"
        " THEN TIME_TO_SEC(CAST({text} AS TIME(6)))" + _OR_FAIL
    ),
    time_literal="TIME_TO_SEC(CAST({x} AS TIME(6)))",
    infinity="1.7976931348623157e308",  # it has none, and holds no larger number
    unmerged="LIMIT 18446744073709551615",
)
_BIGQUERY = Dialect(
    name="bigquery",
    text="CAST({x} AS STRING)",
    trim=r"TRIM({x}, ' \t\r\n\u00A0')",
    is_text="TYPEOF({x}) = 'STRING'",
    matches="REGEXP_CONTAINS({x}, '^(' || {pattern} || ')$')",
    fail="ERROR({message} || {text})",
    double="FLOAT64",
    number="IF(IS_NAN(CAST({x} AS FLOAT64)), NULL, CAST({x} AS FLOAT64))",
    date="CAST({x} AS DATETIME)",
    date_literal="CAST({x} AS DATETIME)",
    md5="TO_HEX(MD5({x}))",
)
_SNOWFLAKE = replace(
    _BIGQUERY,
    name="snowflake",
    is_text="TYPEOF(TO_VARIANT({x})) = 'VARCHAR'",
    matches="REGEXP_LIKE({x}, {pattern})",
    fail="CAST({message} || {text} AS {type})",
    double="DOUBLE",
    number="NULLIF(CAST({x} AS DOUBLE), CAST('NaN' AS DOUBLE))",
    date="CAST({x} AS TIMESTAMP)",
    date_literal="CAST({x} AS DATE)",
    md5="MD5({x})",
)
_SPARK = Dialect(
    name="spark",
    text="CAST({x} AS STRING)",
    trim=r"BTRIM({x}, ' \t\r\n\u00A0')",
    is_text="TYPEOF({x}) = 'string'",
    matches="{x} RLIKE ('^(' || {pattern} || ')$')",
    fail="RAISE_ERROR({message} || {text})",
    number="NANVL(CAST({x} AS DOUBLE), NULL)",
    time="CAST('1970-01-01 ' || {text} AS TIMESTAMP)",
    time_literal="CAST('1970-01-01 ' || {x} AS TIMESTAMP)",
)
_REDSHIFT = Dialect(
    name="redshift",
    text="CAST({x} AS VARCHAR(65535))",
    trim="BTRIM({x}, ' ' || CHR(9) || CHR(13) || CHR(10) || CHR(160))",
    is_text=None,
    matches="{x} ~ ('^(' || {pattern} || ')$')",
    double="DOUBLE PRECISION",
    number="NULLIF(CAST({x} AS DOUBLE PRECISION), 'NaN')",
)
_TRINO = Dialect(
    name="trino",
    text="CAST({x} AS VARCHAR)",
    trim=r"TRIM({x}, U&' \0009\000D\000A\00A0')",
    is_text="TYPEOF({x}) LIKE '%char%'",
    matches="REGEXP_LIKE({x}, '^(' || {pattern} || ')$')",
    number=(
        "CASE WHEN {text} = '' THEN NULL"
        " WHEN NOT IS_NAN(CAST({x} AS DOUBLE)) THEN CAST({x} AS DOUBLE) END"
    ),
    boolean=_BOOLEAN_WORDS,
    date="IF({text} <> '', CAST({x} AS TIMESTAMP(6)))",
    zoned_date=(
        "IF({text} <> '',"
        " CAST(CAST({x} AS TIMESTAMP(6) WITH TIME ZONE) AT TIME ZONE 'UTC' AS TIMESTAMP(6)))"
    ),
    time="IF({text} <> '', CAST({x} AS TIME(6)))",
    time_literal="CAST({x} AS TIME(6))",
    infinity="INFINITY()",
    md5="LOWER(TO_HEX(MD5(TO_UTF8({x}))))",
)

# ClickHouse may work out a branch of a CASE for every row, so its failures carry their own test.
_THROW = "nullIf(throwIf(ifNull({is_bad}, 0), {message}), 0)"
_AS_FLOAT = "toFloat64(toNullable({x}))"  # which is NULL for text that is no number


def _or_throw(is_good: str, value: str) -> str:
    is_bad = f"NOT ({is_good}) AND {{is_present}}"
    return f"if({_THROW.replace('{is_bad}', is_bad)} IS NULL AND {is_good}, {value}, NULL)"


_CLICKHOUSE = Dialect(
    name="clickhouse",
    text="toString({x})",
    trim=r"replaceRegexpAll({x}, '^[ \\t\\r\\n\\xA0]+|[ \\t\\r\\n\\xA0]+$', '')",
    is_text="toTypeName({x}) LIKE '%String%'",
    matches="match({x}, '^(' || {pattern} || ')$')",
    fail=f"CAST({_THROW} AS {{type}})",
    double="Nullable(Float64)",
    number=_or_throw(f"{_AS_FLOAT} IS NOT NULL", f"if(isNaN({_AS_FLOAT}), NULL, {_AS_FLOAT})"),
    boolean=_or_throw(
        f"LOWER({{text}}) IN ({_listed(TRUE_WORDS + FALSE_WORDS)})",
        f"LOWER({{text}}) IN ({_listed(TRUE_WORDS)})",
    ),
    date=_or_throw(
        "match({text}, '^[0-9]{{4}}-[0-9-]{{5}}([ T][0-9:.]+)?$')",
        "toDateTime64OrNull({text}, 6, 'UTC')",
    ),
    timestamp="Nullable(DateTime64(6, 'UTC'))",
    date_literal="toDateTime64({x}, 6, 'UTC')",
    time=_or_throw(
        "match({text}, '^[0-2][0-9]:[0-5][0-9][0-9:.]*$')",
        "parseDateTime64BestEffortOrNull('1970-01-01 ' || {text}, 6, 'UTC')",
    ),
    time_literal="toDateTime64('1970-01-01 ' || {x}, 6, 'UTC')",
    whole="toInt64({x})",
    md5="lower(hex(MD5({x})))",
)
_SQL_SERVER = Dialect(
    name="tsql",
    text="CONVERT(NVARCHAR(4000), {x}, 121)",
    trim="TRIM(NCHAR(32) + NCHAR(9) + NCHAR(13) + NCHAR(10) + NCHAR(160) FROM {x})",
    exact="{x} COLLATE Latin1_General_100_BIN2",
    is_text="CAST(SQL_VARIANT_PROPERTY({x}, 'BaseType') AS VARCHAR(20)) LIKE '%char'",
    matches=None,
    fail="CAST({message} + {text} AS {type})",
    double="FLOAT",
    # It would cast empty text to 0, or to the year 1900.
    number="CASE WHEN {text} <> '' THEN CAST({x} AS FLOAT) END",
    boolean=_BOOLEAN_WORDS.replace("THEN TRUE", "THEN 1").replace("THEN FALSE", "THEN 0"),
    timestamp="DATETIME2",
    date="CASE WHEN {text} LIKE '____-__-__%' THEN CAST({x} AS DATETIME2)" + _OR_FAIL,
    time="CASE WHEN {text} <> '' THEN CAST({x} AS TIME) END",
    infinity="1.7976931348623157e308",
    md5=(
        "LOWER(CONVERT(CHAR(32), HASHBYTES('MD5',"
        " CAST({x} COLLATE Latin1_General_100_BIN2_UTF8 AS VARCHAR(8000))), 2))"
    ),
    has_booleans=False,
)
DIALECTS = {
    "duckdb": DUCKDB,
    "sqlite": _SQLITE,
    "postgres": _POSTGRES,
    "mysql": _MYSQL,
    "bigquery": _BIGQUERY,
    "snowflake": _SNOWFLAKE,
    "spark": _SPARK,
    "databricks": replace(_SPARK, name="databricks"),
    "redshift": _REDSHIFT,
    "trino": _TRINO,
    "clickhouse": _CLICKHOUSE,
    "sqlserver": _SQL_SERVER,
}
_ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "sqlserver", "tsql": "sqlserver"}


def dialect_named(name: str) -> Dialect:
    key = re.sub("[ _-]", "", name.lower())
    name = _ALIASES.get(key, key)
    if name not in DIALECTS:
        raise EvohullError(f"Unknown SQL dialect {name!r}. {suggestion(name, DIALECTS)}")
    return DIALECTS[name]
