"""DuckDB expressions that turn a column of text into values, or fail naming the stray one."""

from evohull.table.files.spelling import ISO, MISSING_TEXT, MISSING_VALUE, number_pattern


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def as_text(cell: str, missing: tuple[str, ...]) -> str:
    """Trimming is slow, so only the cells that need it are trimmed."""
    padded = f"starts_with({cell}, ' ') OR ends_with({cell}, ' ')"
    text = f"nfc_normalize(CASE WHEN {padded} THEN trim({cell}) ELSE {cell} END)"
    listed = ", ".join(map(quoted, (*MISSING_TEXT, *missing)))
    return f"CASE WHEN {text} IN ({listed}) THEN NULL ELSE {text} END"


def as_number(name: str, cell: str, decimal: str, missing: tuple[str, ...]) -> str:
    digits = f"regexp_replace(trim({cell}), '[^-+0-9a-zA-Z{decimal}]', '', 'g')"
    spelled = (
        f"CASE WHEN regexp_full_match(trim({cell}), {quoted(number_pattern(decimal))}) "
        f"THEN CAST(replace({digits}, ',', '.') AS DOUBLE) END"
    )
    attempts = [f"TRY_CAST({cell} AS DOUBLE)", spelled] if decimal == "." else [spelled]
    advice = "Correct it, or name it with --missing. `fit` can also take --category."
    return _first_of(attempts, name, cell, "a number", advice, missing)


def unless_marked(number: str, missing: tuple[str, ...]) -> str:
    """A marker such as -999 means missing however the file spells that number."""
    for word in missing:
        number = f"nullif({number}, TRY_CAST({quoted(word)} AS DOUBLE))"
    return number


def as_boolean(name: str, cell: str, missing: tuple[str, ...]) -> str:
    attempts = [f"TRY_CAST({cell} AS BOOLEAN)", f"TRY_CAST(trim({cell}) AS BOOLEAN)"]
    return _first_of(attempts, name, cell, "true or false", "Correct it.", missing)


def as_date(name: str, cell: str, form: str, missing: tuple[str, ...]) -> str:
    if form == ISO:
        # Only a date with an offset needs the slow cast that minds time zones.
        zoned = f"CAST(TRY_CAST({cell} AS TIMESTAMPTZ) AS TIMESTAMP)"
        short = f"TRY_CAST({cell} AS TIMESTAMP)"
        timed = f"CASE WHEN strlen({cell}) > 19 THEN {zoned} ELSE {short} END"
        attempt = f"CASE WHEN {cell} LIKE '____-%' THEN {timed} END"
        attempts = [attempt, attempt.replace(cell, f"trim({cell})")]
    else:
        attempts = [f"CAST(try_strptime(trim({cell}), {quoted(form)}) AS TIMESTAMP)"]
    advice = "Correct it, or describe the dates with --date-format."
    return _first_of(attempts, name, cell, "a date", advice, missing)


def _first_of(
    attempts: list[str], name: str, cell: str, kind: str, advice: str, missing: tuple[str, ...]
) -> str:
    words = ", ".join(map(quoted, (*MISSING_TEXT, *MISSING_VALUE, *map(str.lower, missing))))
    before, after = quoted(f"Column {name!r} holds '"), quoted(f"', which is not {kind}. {advice}")
    complaint = f"error({before} || {cell} || {after})"
    stray = f"CASE WHEN lower(trim({cell})) NOT IN ({words}) THEN {complaint} END"
    value = f"coalesce({', '.join(attempts)}, {stray})"
    unmarked = f"trim({cell}) NOT IN ({', '.join(map(quoted, missing))})"
    return f"CASE WHEN {unmarked if missing else f'{cell} IS NOT NULL'} THEN {value} END"
