from okt_core.generator.writer import applied_to

LAST = "// mine\nint f(int a) {\n    // the hard part\n    return a + 1;\n} // done\n"


def test_an_edit_keeps_the_students_comments():
    assert applied_to(LAST, "int f(int a) {\n    return a - 1;\n}", "java") == LAST.replace("+", "-")


def test_an_edit_that_does_not_parse_is_not_made():
    assert applied_to(LAST, "int f(int a) {\n    return ((a - 1;\n}", "java") == LAST
