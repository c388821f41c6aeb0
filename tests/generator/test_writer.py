from okt_core.generator.writer import applied_to

LAST = "// mine\nint f(int a) {\n    // the hard part\n    return a + 1;\n} // done\n"


def test_an_edit_keeps_the_students_comments():
    assert applied_to(LAST, "int f(int a) {\n    return a - 1;\n}", "java") == LAST.replace("+", "-")


def test_an_edit_that_does_not_parse_is_not_made():
    assert applied_to(LAST, "int f(int a) {\n    return ((a - 1;\n}", "java") == LAST


def test_an_edit_is_judged_as_a_submission_would_be():
    last = "def f(a):\n    b = a\n    return b"
    assert applied_to(last, "def f(a):\n    b = a\n      return b", "python") == last
    last = "public Box(int a) {\n    size = a;\n}"
    assert applied_to(last, last.replace("= a", "= -a"), "java") == last.replace("= a", "= -a")
