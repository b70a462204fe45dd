from docs.scripts.plugin_reference import DECLARED, PAGE, refreshed


def test_the_reference_tables_are_current():
    page = PAGE.read_text(encoding="utf-8")
    assert page == refreshed(page), "Run python docs/scripts/plugin_reference.py"


def test_every_bundled_plugin_has_a_row():
    page = PAGE.read_text(encoding="utf-8")
    for kind, name in DECLARED:
        table = page.partition(f"<!-- table: {kind} -->")[2].partition("<!-- end -->")[0]
        assert f"\n| `{name}`" in table
