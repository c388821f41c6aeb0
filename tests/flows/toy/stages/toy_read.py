from okt_core import layout
from okt_core.errors import OktError


def run(snapshot):
    rows = (layout.RAW / "class.csv").read_text().splitlines()[1:]
    if broken := [row for row in rows if "," not in row]:
        raise OktError(f"class.csv ends in the middle of a row: {broken[0]}")
    excluded = layout.EXCLUDED.read_text().split() if layout.EXCLUDED.exists() else []
    students = [student for row in rows if (student := row.split(",")[0]) not in excluded]
    (layout.INTERIM / "students.txt").write_text("\n".join(students))
    return {"students": len(students)}
