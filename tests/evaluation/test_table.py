import lexjax as lx
from lexjax.columns import align


def test_a_table_shows_value_interval_coverage_and_sections(royals, write):
    task = write("q", ": royal\nman king woman queen\n: other\nman king woman pear\n")
    lines = lx.score_table(lx.compare({"mine": royals}, [task]), sections=True).splitlines()
    assert [" ".join(line.split()) for line in lines[:1] + lines[2:]] == [
        "task metric answered mine",
        f"{task} 3cosadd 1 of 2 1.000 [n/a, n/a] all .500",
        "royal 3cosadd 1 of 1 1.000 [n/a, n/a] all 1.000",
        "other 3cosadd 0 of 1 n/a",
    ]


def test_words_stay_text_and_wide_ones_line_up():
    assert align([["語", "1"], ["[b]\x1b", "2"]]) == "語       1\n[b]\\x1b  2"
