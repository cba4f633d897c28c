"""A model's columns and origin, to and from their places in the model file."""

from dataclasses import asdict, replace

from msgspec import structs

from evohull.labelled.origin import Origin
from evohull.models.records import ColumnRecord, FormatRecord, OriginRecord, ProfileRecord
from evohull.table.formats import PLAIN, Format
from evohull.table.kinds import Kind
from evohull.table.schema import Field, Profile


def column_record(field: Field) -> ColumnRecord:
    form = FormatRecord(**asdict(field.format))
    return ColumnRecord(
        name=field.name,
        kind=field.kind or Kind.TEXT,
        format=None if form == FormatRecord() else form,
        missing_share=field.missing_share,
        values=field.values,
        has_twins=field.has_twins,
        profile=ProfileRecord(**vars(field.profile)) if field.profile else None,
    )


def field_of(record: ColumnRecord) -> Field:
    form = Format(**structs.asdict(record.format)) if record.format else PLAIN
    profile = Profile(**structs.asdict(record.profile)) if record.profile else None
    return replace(Field(**structs.asdict(record)), format=form, profile=profile)


def origin_record(origin: Origin) -> OriginRecord:
    return OriginRecord(
        target=origin.target,
        rest=origin.rest,
        weight=column_record(origin.weight) if origin.weight else None,
        count=column_record(origin.count) if origin.count else None,
        group=origin.group,
        left_out=origin.left_out,
        layout=origin.layout,
    )


def origin_of(record: OriginRecord) -> Origin:
    return Origin(
        target=record.target,
        rest=record.rest,
        weight=field_of(record.weight) if record.weight else None,
        count=field_of(record.count) if record.count else None,
        group=record.group,
        left_out=record.left_out,
        layout=record.layout,
    )
