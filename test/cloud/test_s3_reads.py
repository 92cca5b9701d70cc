"""Tables read from S3 as they do from disk."""

import pytest

from support import assert_table_matches, open_table
from support.fixtures import FIXTURE_NAMES, load_fixture


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_fixtures_read_as_java_reads_them(s3_db, s3, name):
    fixture = load_fixture(name)
    url = s3.upload(fixture.table)
    for read in fixture.reads:
        assert_table_matches(
            s3_db, open_table(s3_db, url, options=read.options), read.dump, unordered=fixture.unordered
        )
