"""Read the export into the live log, unless it has shrunk."""

from okt_core import layout
from okt_core.files import write_table
from okt_core.logs.growth import drop_students, origin_of, read_excluded, refuse_shrinkage, save_with_origin, without
from okt_core.logs.reading import read_log
from okt_core.logs.roster import read_assigned
from okt_core.logs.settings import LogSettings


def run(log: LogSettings) -> dict[str, float]:
    export, excluded = read_log(log), read_excluded(layout.EXCLUDED)
    refuse_shrinkage(export, log, layout.LIVE, excluded)
    students = export.submissions["student_id"].unique()
    assigned = read_assigned(log, students)
    if unknown := len(set(excluded) - set(students)):
        print(f"{unknown} of the ids in {layout.EXCLUDED} match no student in the export. Check their spelling.")

    live = without(export, excluded)
    write_table(drop_students(assigned, excluded), layout.ASSIGNED)
    save_with_origin(live, origin_of(log), layout.LIVE)
    return {
        "students": live.submissions["student_id"].n_unique(),
        "problems": live.submissions["problem_id"].n_unique(),
        "submissions": live.submissions.height,
        "set_aside": live.set_aside.height,
        "excluded_students": len(excluded) - unknown,
    }
