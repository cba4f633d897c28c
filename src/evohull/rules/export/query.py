"""SQL as users ask for it: a bare expression, or a whole query that cleans each column once."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evohull.errors import EvohullError, option
from evohull.rules.export.dialects import dialect_named
from evohull.rules.export.sql import STEP, SqlWriter
from evohull.rules.export.sql_values import ColumnSql
from evohull.rules.inputs import Inputs
from evohull.table.kinds import Kind
from evohull.table.reading import listed
from evohull.table.schema import Field

Steps = Mapping[str, Mapping[str, str]]  # each step's new columns, with their SQL

_DBT_TABLE = re.compile(r"""\{\{\s*(ref|source)\((\s*(['"])[\w.-]+\3\s*,?){1,2}\)\s*\}\}""")
_JINJA = re.compile(r"\{[{%#]")
_LONGEST_NAME = 50  # of ours, which leaves room within PostgreSQL's 63 bytes
_TYPES = {
    Kind.NUMBER: "number",
    Kind.CODE: "number",
    Kind.TEXT: "text",
    Kind.BOOLEAN: "Boolean",
    Kind.DATE: "date or timestamp",
    Kind.TIME: "time of day",
    None: "any type",
}
# Quotes and line breaks within them are users' text, which must not be indented.
_LINE_BREAK = r"""'(?:[^'{0}]|{1})*'|"(?:[^"{0}]|{1})*"|`[^`]*`|\[(?:[^\]]|\]\])*\]|(\n)"""


class SqlExport:
    """The arguments are those of `Rule.to_sql`."""

    def __init__(
        self,
        inputs: Inputs,
        dialect: str,
        table: str | None = None,
        ids: Sequence[str] = (),
        plain: bool = False,
        quote: bool = True,
    ) -> None:
        self.dialect = replace(dialect_named(dialect), quotes_names=quote)
        self.table, self._ids, self._inputs, self._is_plain = table, listed(ids), inputs, plain
        if self._ids and not table:
            raise EvohullError(f"{option('ids')} needs {option('table')}.")
        self._taken = {name.lower() for name in (*inputs.order, *inputs.fields, *self._ids)}
        self._cleaned: dict[str, str] = {}
        values = {name: self._value(name) for name in inputs.fields} if table or plain else {}
        self.writer = SqlWriter(inputs, self.dialect, values)

    def free_name(self, wanted: str) -> str:
        """A name for a new column, which needs no quotes and is no other column's."""
        name = stem = wanted
        for number in range(2, len(self._taken) + 2):
            if name not in self._taken:
                break
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name

    def finished(self, expression: str, name: str, about: str, steps: Steps | None = None) -> str:
        """The expression or, given a table, a query that gives it under `name`."""
        if not self.table:
            return expression
        name = self.free_name(name)
        return self.query(steps or {}, {name: expression}, f"{name} {about}.")

    def query(
        self,
        steps: Steps,
        columns: Mapping[str, str],
        about: str,
        needs_ids: bool = False,
        keeps_steps: bool = False,
    ) -> str:
        """It gives the ids and then `columns`. With no ids it gives all, unless it `needs_ids`.

        `keeps_steps` has the database work out each step once, where they are long.
        """
        assert self.table
        parts, source = [], self._source(self.table)
        for step, added in {"cleaned": self._cleaned, **steps}.items():
            if added:
                name = step if step != self.table.lower() else f"{step}_rows"
                lines = [self._step(added, source), self.dialect.unmerged * keeps_steps]
                parts.append(f"\n{STEP}".join([f"{name} AS (", *filter(None, lines)]) + "\n)")
                source = name
        carried = list(map(self.dialect.identifier, self._ids)) or ([] if needs_ids else ["*"])
        query = f"WITH {', '.join(parts)}\n" * bool(parts) + self._select(
            carried, columns, source, ""
        )
        return self._safe_for_dbt("\n".join([*self._header(about), query]))

    def _value(self, name: str) -> str:
        x, field = self.dialect.identifier(name), self._inputs.fields[name]
        column = ColumnSql(x, field, self._inputs.named[name], self.dialect)
        value = column.typed_value() if self._is_plain else column.value()
        if not self.table or value == x:
            return value
        stem = re.sub("[^a-z0-9]+", "_", name.lower()).strip("_")[:_LONGEST_NAME]
        alias = self.free_name(f"{stem}_clean" if stem[:1].isalpha() else f"column_{stem}_clean")
        self._cleaned[alias] = value
        return alias

    def _step(self, added: Mapping[str, str], source: str) -> str:
        """Ours come first. Of two columns with one name, a database takes that one, or fails."""
        return self._select([], added, f"{source} AS source", STEP, "source.*")

    def _select(
        self, carried: list[str], added: Mapping[str, str], source: str, indent: str, *rest: str
    ) -> str:
        inner = indent + STEP
        columns = [*carried, *(f"{self._indented(sql, inner)} AS {n}" for n, sql in added.items())]
        return (
            f"SELECT\n{inner}" + f",\n{inner}".join([*columns, *rest]) + f"\n{indent}FROM {source}"
        )

    def _indented(self, sql: str, indent: str) -> str:
        escapes = (r"\\", r"\\.") if self.dialect.escapes_backslashes else ("", "(?!)")
        pattern = _LINE_BREAK.format(*escapes)
        return re.sub(pattern, lambda found: found[0] + indent * bool(found[1]), sql)

    def _source(self, table: str) -> str:
        if _DBT_TABLE.fullmatch(table):
            return table
        return ".".join(map(self.dialect.identifier, table.split(".")))

    def _header(self, about: str) -> Iterator[str]:
        fields = self._inputs.fields.values()
        names = [_printable(field.name) for field in fields]
        lines = [*map(_printable, about.split("\n")), "The table needs these columns:"]
        for name, field in zip(names, fields, strict=True):
            lines.append(f"{STEP}{name:{max(map(len, names))}}  {self._expected(field)}")
        if self._is_plain:
            lines.append("They are not cleaned: a gap must be NULL, and text has to match exactly.")
        return (f"-- {line}" for line in lines)

    def _expected(self, field: Field) -> str:
        details = [_TYPES[field.kind], *[f"in {field.format.unit}"] * bool(field.format.unit)]
        details += (f"{marker} is missing" for marker in field.format.missing)
        return _printable(", ".join(details))

    def _safe_for_dbt(self, query: str) -> str:
        """dbt would run users' braces as a template. To a database, its marks are comments."""
        assert self.table
        reference = f"FROM {self.table}" if _DBT_TABLE.fullmatch(self.table) else None
        parts = query.rsplit(reference, 1) if reference else [query]
        if not any(map(_JINJA.search, parts)):
            return query
        if "endraw" in query:
            raise EvohullError("A name or a value has braces and 'endraw', which dbt would obey.")
        return (reference or "").join(f"/*{{% raw %}}*/\n{p}\n/*{{% endraw %}}*/" for p in parts)


def _printable(text: str) -> str:
    """A line break would end a comment."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
