import pytest

from okt_core.trajectories.baselines import path_scores, predict_from_path, predict_from_record


def test_path_scores_count_other_training_students_only(course_of):
    codes = {"test": "xxn", "train 1": "xxy", "train 2": "xy", "validation": "nnn"}
    course = course_of({student: [("a", code, False) for code in path] for student, path in codes.items()})
    assert path_scores(course.attempts) == pytest.approx([1 / 4 + 1 / 4 + 1, 1 / 2 + 1 / 2 + 1 / 2, 1 / 3 + 1 / 2, 3])


def test_each_length_has_a_model_of_its_own(course_of):
    def history(length, solved):
        return [*[("a", "x", solved)] * length, ("b", "y", solved == (length == 2))]

    course = course_of({f"train {index}": history(2 + index % 2, index % 4 < 2) for index in range(20)})
    rows = course.trajectories.with_columns(chance=predict_from_path(course)).drop_nulls("success")
    assert ((rows["chance"] > 0.5) == rows["success"]).all()


def test_the_record_baseline_knows_the_problem_and_the_student(course_of):
    def history(strong):
        return [("a", "x", strong), ("easy", "x", True), ("middling", "x", strong), ("hard", "x", False)]

    course = course_of({f"{split} {index}": history(index < 20) for split in ("train", "test") for index in range(40)})
    rows = course.trajectories.with_columns(chance=predict_from_record(course)).drop_nulls("success")
    assert ((rows["chance"] > 0.5) == rows["success"]).all()


def test_one_class_of_label_gives_its_smoothed_rate(course_of):
    course = course_of({f"train {index}": [("a", "x", True), ("b", "x", True)] for index in range(3)})
    assert predict_from_path(course) == pytest.approx([0.8] * 6)
