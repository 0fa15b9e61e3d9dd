"""Queries as Polars expressions. Imported only when the caller passes one."""

import polars as pl

import linebloom


def create_query_expression(key_filter: linebloom.Filter, keys: pl.Expr, threads: int) -> pl.Expr:
    """Return a Boolean expression that queries `key_filter` when it is evaluated."""

    def may_contain(batch: pl.Series) -> pl.Series:
        # Polars already evaluates batches in parallel, so the default is one thread each.
        return pl.Series(batch.name, key_filter.may_contain_many(batch, threads=threads or 1))

    return keys.map_batches(may_contain, pl.Boolean, is_elementwise=True)
